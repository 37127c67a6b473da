"""Basic Memory 0.24 as a peer, run offline by the Python of its own environment."""

import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

_INSIDE = Path(__file__).with_name("_inside_basic_memory.py")
_ANSWER = "answer.json"

_OFFLINE = {
    "BASIC_MEMORY_AUTO_UPDATE": "false",
    "BASIC_MEMORY_FORCE_LOCAL": "true",
    "BASIC_MEMORY_LOGFIRE_ENABLED": "false",
    "BASIC_MEMORY_NO_PROMOS": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "HF_HUB_OFFLINE": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}

# The defaults log every step, and write a title and type into each file that has none.
_FASTEST = {"log_level": "ERROR", "ensure_frontmatter_on_sync": False}


class PeerError(Exception):
    """The peer could not be run, or stopped."""


class Edge(NamedTuple):
    path: str
    verb: str
    target: str
    # The path of the file that the link is bound to.
    bound: str | None


class Imported(NamedTuple):
    seconds: float
    edges: list[Edge]


def _launch(python: Path, job: str, folder: Path, home: Path) -> tuple[list[str], dict[str, str]]:
    environment = _OFFLINE | {
        "PATH": os.defpath,
        "HOME": str(home),
        "BASIC_MEMORY_CONFIG_DIR": str(home),
    }
    # Isolated, or this file would be imported in place of the peer's package of the same name.
    command = [str(python.absolute()), "-I", "-X", "utf8", str(_INSIDE)]
    return [*command, job, str(folder.absolute()), str(home / _ANSWER)], environment


def _run(python: Path, job: str, folder: Path, home: Path) -> Any:
    command, environment = _launch(python, job, folder, home)
    try:
        done = subprocess.run(command, env=environment, cwd=home, capture_output=True, check=False)
    except OSError as error:
        raise PeerError(f"cannot run {python}: {error.strerror}") from None
    if done.returncode:
        lines = (done.stderr or done.stdout).decode(errors="replace").strip().splitlines()
        raise PeerError(f"Basic Memory stopped: {lines[-1] if lines else done.returncode}")
    return json.loads((home / _ANSWER).read_text(encoding="utf-8"))


def parse(python: Path, folder: Path) -> dict[str, dict[str, Any]]:
    """What the peer's parser reads in each note, by path. Parsing writes nothing."""
    with tempfile.TemporaryDirectory() as home:
        notes: dict[str, dict[str, Any]] = _run(python, "parse", folder, Path(home))
    return notes


def time_parse(python: Path, folder: Path) -> tuple[float, int]:
    """Seconds to read and parse every note once, warm, and the observations and relations found."""
    with tempfile.TemporaryDirectory() as home:
        seconds, statements = _run(python, "time_parse", folder, Path(home))
    return seconds, statements


def import_copy(python: Path, folder: Path, scratch: Path) -> Imported:
    """Import a copy of the folder, which the peer rewrites, into a new database under `scratch`."""
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=scratch.absolute()) as name:
        home = Path(name)
        (home / "main").mkdir()
        _copy(folder, home / "main")
        (home / "warm-up").mkdir()
        for note, other in ("ab", "ba"):
            (home / "warm-up" / f"{note}.md").write_text(f"- [is] a #note\n- near [[{other}]]\n")
        projects = {project: {"path": str(home / project)} for project in ("main", "warm-up")}
        config = _FASTEST | {"projects": projects, "default_project": "main"}
        (home / "config.json").write_text(json.dumps(config))
        seconds = _run(python, "time_import", home / "main", home)
        with closing(sqlite3.connect(home / "memory.db")) as database:
            rows = database.execute(
                "SELECT linker.file_path, relation_type, to_name, target.file_path FROM relation"
                " JOIN entity AS linker ON linker.id = from_id"
                " JOIN project ON project.id = linker.project_id AND project.name = 'main'"
                " LEFT JOIN entity AS target ON target.id = to_id"
            )
            return Imported(seconds, [Edge(*row) for row in rows])


def _copy(folder: Path, copy: Path) -> None:
    """Without modes, so that the copy of a read-only folder can be rewritten and removed."""
    for path in folder.rglob("*"):
        if path.is_file():
            target = copy / path.relative_to(folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)


def time_import(python: Path, folder: Path, scratch: Path) -> tuple[float, int]:
    """Seconds to index the folder and resolve its links, warm, and the relations resolved.

    The peer's import includes its keyword index, which cannot be turned off, but no embeddings.
    """
    seconds, edges = import_copy(python, folder, scratch)
    return seconds, sum(edge.bound is not None for edge in edges)


def mcp_server(python: Path, folder: Path, home: Path) -> tuple[list[str], dict[str, str]]:
    """Index a copy of the folder in `home`. Returns the command and environment that serve it."""
    (home / "main").mkdir(parents=True)
    _copy(folder, home / "main")
    projects = {"main": {"path": str(home / "main")}}
    config = _FASTEST | {"projects": projects, "default_project": "main"}
    (home / "config.json").write_text(json.dumps(config))
    _run(python, "index", home / "main", home)
    return _launch(python, "serve_mcp", home / "main", home)
