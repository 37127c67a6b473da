"""Show that the worst shapes of input cost linear time, under a cap on memory.

    python tools/worst_shapes.py [--only PATTERN] [--memory-mib 2048]

Each shape runs in a process of its own, at its full size and at an eighth of it. A cell has the CPU
seconds at full size, and the ratio of the two times: 8 is linear, and 64 is quadratic.
"""

import argparse
import multiprocessing
import re
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from google.protobuf.message_factory import GetMessageClass

from notelith.embedded import EmbeddedCaller
from notelith.rpc import descriptors
from notelith.v1.note_service_pb2 import File, ImportNotesRequest

FULL_BYTES = 8 << 20
FULL_NOTES = 10_000
_STEP = 8
_RPCS = {rpc.name: rpc for service in descriptors.services() for rpc in service.methods}


def _filled(unit: str, before: str = "", after: str = "") -> Callable[[float], dict[str, str]]:
    return lambda part: {"a.md": before + unit * int(FULL_BYTES * part / len(unit)) + after}


def _numbered(line: str, lines: int, before: str = "", after: str = "") -> Any:
    return lambda part: {
        "a.md": before + "".join(line.format(n) for n in range(int(lines * part))) + after
    }


def _many(path: str, text: str) -> Callable[[float], dict[str, str]]:
    return lambda part: (
        {"a.md": "[[Same]] word\n"}
        | {path.format(n): text.format(n) for n in range(int(FULL_NOTES * part))}
    )


# Each gives notes by path, for a part of its full size. The steps work on `a.md`.
SHAPES: dict[str, Callable[[float], dict[str, str]]] = {
    "all [": _filled("["),
    "all ]": _filled("]"),
    "all [[ then all ]]": lambda part: {
        "a.md": "".join(c * int(FULL_BYTES * part / 2) for c in "[]")
    },
    "all ( in an observation": _filled("(", "- [n] word ", ")"),
    "lists 499 deep": _filled("- " * 499 + "word\n"),
    "quotes 499 deep": _filled("> " * 499 + "word\n\n"),
    "YAML 30 deep": _numbered(
        "k{}: " + "{{a: " * 29 + "b" + "}}" * 29 + "\n", 8_000, "---\n", "---\n"
    ),
    "one line of words": _filled("word "),
    "one word": _filled("w"),
    "one line of links": _numbered("[[n{}]] ", 200_000),
    "one link, repeated": _numbered("- r [[a]]\n", 200_000),
    "distinct observations": _numbered("- [c] word {0} #t{0}\n", 200_000),
    "distinct headings": _numbered("# word {}\n", 200_000),
    "frontmatter keys": _numbered("k{}: word\n", 100_000, "---\n", "---\n"),
    "notes of one title": _many("{}.md", "---\ntitle: Same\n---\nword\n"),
    "notes of one title, linking to it": _many("{}.md", "---\ntitle: Same\n---\n[[Same]] word\n"),
    "notes of one file name, linking to it": _many("{}/Same.md", "[[Same]] word\n"),
    "notes that link to one": _many("{}.md", "[[a]] word\n"),
}


def steps(caller: EmbeddedCaller, notes: dict[str, str]) -> Iterator[str]:
    """Put the notes through their life. Yields each step's name once it is done."""

    def call(method: str, **fields: object) -> None:
        rpc = _RPCS[method]
        request, reply = GetMessageClass(rpc.input_type), GetMessageClass(rpc.output_type)
        caller.call(method, request(**fields), reply)

    files = [File(path=path, data=text.encode()) for path, text in notes.items()]
    (stored,) = caller.import_batches([ImportNotesRequest(files=files).SerializeToString()])
    assert stored.created == len(files), stored.failed
    yield "import"
    call("GetNote", ref="a.md")
    call("Traverse", ref="a.md", depth=3)
    call("ListUnresolvedLinks")
    yield "read"
    call("Search", query="word")
    yield "search"
    call("BuildContext", query="a.md")
    yield "context"
    call("EditNote", ref="a.md", edits=[{"add_observation": {"category": "c", "content": "new"}}])
    yield "edit"
    lines = notes["a.md"].splitlines(keepends=True)
    changed = "".join(line[:-1] + " \n" if n % 2 else line for n, line in enumerate(lines))
    call("WriteNote", path="a.md", content=changed)
    call("WriteNote", path="Same.md", content="word")
    yield "write"
    call("DiffVersions", ref="a.md")
    yield "diff"
    call("MoveNote", ref="a.md", path="b.md")
    yield "move"
    call("DeleteNote", ref="Same.md")
    call("DeleteNote", ref="b.md")
    yield "delete"


def _seconds(notes: dict[str, str]) -> dict[str, float]:
    spent = {}
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(EmbeddedCaller(Path(folder), "shapes")) as caller,
    ):
        began = time.process_time()
        for step in steps(caller, notes):
            spent[step], began = time.process_time() - began, time.process_time()
    return spent


def _row(shape: str, memory: int, scale: float) -> dict[str, str]:
    resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    # The first run loads the modules.
    _, small, full = (_seconds(SHAPES[shape](scale * part)) for part in (0.001, 1 / _STEP, 1))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    cells = {step: f"{full[step]:.2f} ×{full[step] / small[step]:.0f}" for step in full}
    return {
        "shape": shape,
        **cells,
        "peak MiB": str(peak >> (20 if sys.platform == "darwin" else 10)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", default="", help="the shapes whose names match this")
    parser.add_argument("--memory-mib", type=int, default=2048, help="the cap on each process")
    parser.add_argument("--scale", type=float, default=1.0, help="the part of full size to go to")
    args = parser.parse_args()
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as processes:
        for number, shape in enumerate(name for name in SHAPES if re.search(args.only, name)):
            row = processes.submit(_row, shape, args.memory_mib << 20, args.scale).result()
            if not number:
                print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
            print("|", " | ".join(row.values()), "|", flush=True)


if __name__ == "__main__":
    main()
