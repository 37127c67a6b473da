"""The helpers of the TypeScript, Go and Java SDKs, against a real server.

Each SDK's `build/helpers` makes the same calls in a source of its own. It compares native values
itself, and prints what the other calls gave.
"""

import subprocess
from contextlib import closing

import pytest

from clients.drivers import CLIENTS, make, require
from notelith.rpc.client import RemoteCaller
from notelith.v1 import memory_service_pb2 as memory
from notelith.v1 import note_service_pb2 as notes
from notelith.v1.schema_service_pb2 import UsePackRequest, UsePackResponse
from support.servers import PATIENCE_SECONDS, Server

PLAN = """\
---
draft: true
---
# Plan

owner:: Ada
stale:: yes

- [risk] rain
- needs [[Old]]
- blocks [[Gone]]
- [ ] pack
- [ ] book

## One

old words

### Kept

## Two

teh middle of teh text
"""
EDITED = """\
---
Due Days: 3
---
The start.
# Plan

owner:: Oda

- [risk] wind #sky (at sea)
- needs [[New]]
- cites [[Types]] (twice)
- [x] pack
- [/] book

## One

new words
after one

### Kept

before two

## Two

under two
the middle of the text
The end.
"""
PRINTED = """\
batch: 4 results in 1 revision
stale batch: STALE_ETAG
trial: true
missing: NOTE_NOT_FOUND
context: Plan.md
context since 2100: 0
observe: 1
facts: Lisbon
facts in 2021: Oslo
facts known before: Oslo
facts of every page: 120
remember: Oda prefers tea. drinks
recall: Lisbon, Oda prefers tea.
ingest: 2 created, 1 failed
"""


def write(caller, source, path, content):
    request = notes.WriteNoteRequest(source=source, path=path, content=content)
    caller.call("WriteNote", request, notes.WriteNoteResponse)


def start_source(caller, source):
    write(caller, source, "Old.md", "# Old\n")
    caller.call("UsePack", UsePackRequest(source=source, name="agent-memory"), UsePackResponse)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A server and a caller. The source `shared` has more facts than a page, and a finding."""
    with (
        Server(tmp_path_factory.mktemp("helpers") / "store") as server,
        closing(RemoteCaller(server.address, "")) as caller,
    ):
        start_source(caller, "shared")
        write(
            caller,
            "shared",
            "Dish.md",
            "---\ntype: schema\nentity: dish\nschema:\n  cook: string\n---\n",
        )
        write(caller, "shared", "Soup.md", "---\ntype: dish\nserves: 4\n---\n")
        pets = [memory.Candidate(subject="Bo", slot="pet", value=f"cat {n}") for n in range(120)]
        events = [memory.Event(text="Bo has many cats.", candidates=pets)]
        request = memory.IngestRequest(source="shared", events=events)
        reply = caller.call("Ingest", request, memory.IngestResponse)
        assert reply.accepted == 120, reply.rejected[:1]
        yield server, caller


@pytest.mark.parametrize("language", ["typescript", "go", "java"])
def test_the_helpers_take_and_give_plain_values(language, served):
    require(language)
    built = make(language, "helpers")
    assert built.returncode == 0, built.stdout
    server, caller = served
    start_source(caller, language)
    write(caller, language, "Plan.md", PLAN)
    write(caller, language, "Gone.md", "# Gone\n")

    done = subprocess.run(
        [CLIENTS / language / "build/helpers", server.address, language],
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout == PRINTED
    request = notes.GetNoteRequest(source=language, ref="Plan")
    assert caller.call("GetNote", request, notes.GetNoteResponse).note.content == EDITED
