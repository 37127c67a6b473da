"""Have a released `notelith` command write a synced folder and a cluster, for later versions.

    python tools/make_upgrade_fixtures.py PATH/TO/RELEASED/bin/notelith

It adds two archives beside the files of `make_format_fixture.py`, and needs PostgreSQL's programs:

    synced.tar.gz   vault/, store/ with its ledger and search index, and answers.json
    cluster.tar.gz  log.sql, the stores level/ and behind/ of two nodes, and answers.json

Format 1's were made by commit ae094c8. A released format's files never change.
"""

import json
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

TESTS = Path(__file__).resolve().parents[1] / "tests"

# Format 1 read much of this as plain text.
NOTES = {
    "Harbour.md": "[[Tide Tables]] [[boats]] [[Dinghy]] [[Ines]]\n\n![plan](Quay.md)\n",
    "Tern.md": "skipper:: [[Ines]]\n\n- [ ] Tar the hull\n- moored_at [[Quay]]\n",
    "Ines.md": "---\nlane: crew\n---\n- [role] skipper\n- sails [[Tern]]\n",
    "Quay.md": "Granite. [[Light]]\n",
    "Light.md": "- guides [[Tern]]\n",
    "Skiff.md": '+++\naliases = ["Dinghy"]\n+++\n[[Quay]]\n',
    "boats/index.md": "[[Tern]] and [[Skiff]]\n",
    "notes/0103.md": "# Tide Tables\n\nHigh water at six.\n",
    "pages/gear___rope.md": "alias:: Cordage\n\n- Hemp #[[Quay]]\n\t- for [[Tern]]\n",
    "pages/stores.md": "- [[gear/rope]] and [[Cordage]]\n",
    "Deep.md": f"---\nnested: {'[' * 40}{']' * 40}\n...\n[[Quay]]\n",
    "Guide.mdx": "Start at the [[Quay]].\n",
    "logseq/config.edn": "{:file/name-format :triple-lowbar}\n",
    ".obsidian/app.json": "{}\n",
}


class Release:
    """Runs the released command in one folder."""

    def __init__(self, command: Path, home: Path) -> None:
        self._line = [str(command), "--actor", "fixture"]
        self.home = home

    def run(self, store: str, *words: str) -> Any:
        """Run a command on a store, and return its JSON."""
        line = [*self._line, "--json", "--store", store, *words]
        return json.loads(subprocess.check_output(line, cwd=self.home))

    @contextmanager
    def serving(self, store: str, url: str) -> Iterator[None]:
        """Serve a store as a node. Commands on that store go through the server."""
        line = [*self._line, "--store", store, "serve", "--listen", "127.0.0.1:0", "--log", url]
        with subprocess.Popen(line, cwd=self.home, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                server.stdout.readline()
                yield
            finally:
                server.terminate()

    def write_vault(self) -> None:
        """Write `NOTES` to the folder `vault`."""
        for path, text in NOTES.items():
            (file := self.home / "vault" / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)

    def record_answers(self, store: str) -> None:
        """Save the graph as of each revision, and some notes' versions, as `answers.json`."""
        revisions = range(1, int(self.run(store, "status")["revision"]) + 1)
        asked = [["traverse", "memory://main/*", "--revision", str(at)] for at in revisions]
        asked += [["history", ref] for ref in ("Light", "Quay", "Tern")]
        answers = [{"words": words, "answer": self.run(store, *words)} for words in asked]
        (self.home / "answers.json").write_text(json.dumps(answers))

    def archive(self, target: Path, *names: str) -> None:
        """Pack files and folders, without LMDB's lock files. It refuses to replace an archive."""

        def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
            member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
            return None if member.name.endswith("lock.mdb") else member

        with tarfile.open(target, "x:gz") as archive:
            for name in (*names, "answers.json"):
                archive.add(self.home / name, name, filter=anonymous)


def make_synced(release: Release, fixtures: Path) -> None:
    """Sync a folder twice, and then change both sides, so that only the ledger tells them apart."""
    vault = release.home / "vault"
    release.write_vault()
    release.run("store", "sync", "vault")
    (vault / "Quay.md").write_text("Granite. [[Light]] [[Harbour]]\n")
    (vault / "Skiff.md").rename(vault / "boats/Skiff.md")
    release.run("store", "sync", "vault")
    release.run("store", "delete", "Light")
    release.run("store", "edit", "Quay", "--append", "Changed in the store.")
    release.run("store", "write", "Buoy.md", "--content", "Only in the store. [[Tide Tables]]\n")
    with (vault / "Tern.md").open("a") as file:
        file.write("Changed in the folder.\n")
    release.run("store", "search", "granite")
    release.record_answers("store")
    release.archive(fixtures / "synced.tar.gz", "vault", "store")


def make_cluster(release: Release, fixtures: Path) -> None:
    """Join a cluster, leave one node behind, and write through another."""
    sys.path.insert(0, str(TESTS))
    from support.postgres import Postgres  # type: ignore[import-not-found]

    release.write_vault()
    release.run("behind", "import", "vault")
    with Postgres() as database:
        release.run("behind", "cluster", "join", "--log", database.url)
        with release.serving("level", database.url):
            release.run("level", "move", "Skiff", "boats/Skiff.md")
            release.run("level", "delete", "Light")
            release.run("level", "edit", "Quay", "--append", "[[Harbour]]")
            release.run("level", "source", "create", "lab")
        dump = [database.programs / "pg_dump", "--inserts", "--no-owner", database.url]
        lines = subprocess.check_output(dump, text=True).replace("public.", "").splitlines()
    # Without the session's settings, it loads into any schema of any version.
    kept = (line for line in lines if line and not line.startswith(("--", "SET ", "SELECT ", "\\")))
    (release.home / "log.sql").write_text("\n".join(kept) + "\n")
    release.record_answers("level")
    release.archive(fixtures / "cluster.tar.gz", "log.sql", "level", "behind")


def main(command: Path) -> None:
    """Write both archives into the folder of the command's format."""
    for make in (make_synced, make_cluster):
        with tempfile.TemporaryDirectory() as home:
            release = Release(command, Path(home))
            format = release.run("empty", "status")["format"]
            make(release, TESTS / "guarantees/formats" / str(format))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
