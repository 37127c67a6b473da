"""What earlier releases wrote, as `tools/make_upgrade_fixtures.py` packed it."""

import json
import tarfile
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "guarantees/formats"

# What format 2's reading does to the edges of format 1's notes.
ADDED = {
    ("Harbour.md", "links_to", "notes/0103.md"),
    ("Harbour.md", "links_to", "boats/index.md"),
    ("Harbour.md", "links_to", "Quay.md"),
    ("Tern.md", "skipper", "Ines.md"),
}
ENDED = {("Tern.md", "links_to", "Ines.md")}


def extract(name, folder, format=1):
    with tarfile.open(FIXTURES / str(format) / f"{name}.tar.gz") as archive:
        archive.extractall(folder, filter="data")


def trimmed(answer, recorded):
    """A later version may add fields to a reply."""
    if isinstance(answer, dict) and isinstance(recorded, dict):
        return {key: trimmed(answer.get(key), value) for key, value in recorded.items()}
    if isinstance(answer, list) and isinstance(recorded, list) and len(answer) == len(recorded):
        return list(map(trimmed, answer, recorded))
    return answer


def assert_answers_as_released(run, store):
    for recorded in json.loads((store.parent / "answers.json").read_text()):
        answer, expected = run("--store", store, *recorded["words"]), recorded["answer"]
        if "--revision" not in recorded["words"]:
            assert answer["revision"] >= expected.pop("revision")
        assert trimmed(answer, expected) == expected, recorded["words"]
