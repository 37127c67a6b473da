"""Run by Basic Memory's own Python: `JOB FOLDER ANSWER` writes the job's result as JSON."""

import asyncio
import importlib
import json
import sys
import time
from pathlib import Path
from typing import Any


def _notes(folder: Path) -> list[Path]:
    paths = (path for path in folder.rglob("*") if path.suffix in (".md", ".markdown"))
    return sorted(
        path
        for path in paths
        if path.is_file() and not any(n.startswith(".") for n in path.relative_to(folder).parts)
    )


async def _parse(folder: Path, paths: list[Path]) -> list[Any]:
    """Each note as the peer reads it, or the error that it raises."""
    parser = importlib.import_module("basic_memory.markdown").EntityParser(folder)
    parsed = []
    for path in paths:
        try:
            parsed.append(await parser.parse_file(path))
        except Exception as error:
            parsed.append(error)
    return parsed


def _quiet() -> None:
    importlib.import_module("loguru").logger.remove()


def time_parse(folder: Path) -> tuple[float, int]:
    paths = _notes(folder)
    asyncio.run(_parse(folder, paths[:1]))
    _quiet()
    asyncio.run(_parse(folder, paths[:50]))
    start = time.perf_counter()
    parsed = asyncio.run(_parse(folder, paths))
    seconds = time.perf_counter() - start
    read = (note for note in parsed if not isinstance(note, Exception))
    return seconds, sum(len(note.observations) + len(note.relations) for note in read)


def parse(folder: Path) -> dict[str, Any]:
    permalink = importlib.import_module("basic_memory.utils").generate_permalink
    _quiet()
    paths = _notes(folder)
    notes: dict[str, Any] = {}
    for path, note in zip(paths, asyncio.run(_parse(folder, paths)), strict=True):
        name = path.relative_to(folder).as_posix()
        if isinstance(note, Exception):
            notes[name] = {"error": type(note).__name__}
            continue
        notes[name] = {
            "title": note.frontmatter.title,
            "type": note.frontmatter.type,
            "tags": note.frontmatter.tags or [],
            "permalink": note.frontmatter.permalink or permalink(name),
            "frontmatter": str(note.frontmatter_state),
            "observations": [
                [o.category or "", o.content, o.tags or [], o.context or ""]
                for o in note.observations
            ],
            "relations": [[r.type, r.target, r.context or ""] for r in note.relations],
        }
    return notes


def _command(*words: str) -> None:
    importlib.import_module("basic_memory.cli.main").app(list(words), standalone_mode=False)


def _reindex(project: str) -> None:
    _command("reindex", "--search", "--project", project)


def index(_folder: Path) -> None:
    _reindex("main")


def serve_mcp(_folder: Path) -> None:
    _command("mcp")


def time_import(_folder: Path) -> float:
    """The first project takes the cost of loading modules and creating the database."""
    _reindex("warm-up")
    start = time.perf_counter()
    _reindex("main")
    return time.perf_counter() - start


if __name__ == "__main__":
    # The peer has no switch for embeddings, and does without them when this module is absent.
    sys.modules["sqlite_vec"] = None  # type: ignore[assignment]
    job, folder, answer = sys.argv[1:]
    result = {f.__name__: f for f in (parse, time_parse, time_import, index, serve_mcp)}[job]
    Path(answer).write_text(json.dumps(result(Path(folder))), encoding="utf-8")
