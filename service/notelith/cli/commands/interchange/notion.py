"""Importing Notion's "Markdown & CSV" export from its zip file."""

import shutil
import tempfile
from collections import Counter
from pathlib import Path

from notelith import _native
from notelith.cli.arguments import Args
from notelith.cli.commands.interchange.archives import members, unreadable, zip_errors
from notelith.cli.commands.start import imports
from notelith.cli.output import count
from notelith.cli.session import Session


def run(session: Session, args: Args) -> int:
    """Unpack the pages into a temporary folder, and import that."""
    others = Counter[str]()
    with tempfile.TemporaryDirectory(prefix="notelith-") as folder:
        for path in args.paths:
            with zip_errors(path):
                for name, member in members(path):
                    if not _native.is_note_path(name.name):
                        others["table" if name.suffix == ".csv" else "attachment"] += 1
                        continue
                    (target := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
                    with target.open("wb") as file:
                        shutil.copyfileobj(member, file)
        root = Path(folder)
        if not (inside := list(root.iterdir())):
            cause = "it has no Markdown page. Notion writes them with the format Markdown & CSV"
            raise unreadable(args.paths[0], cause)
        # The folder's name is new in each export, and would give every page a new path.
        if len(inside) == 1 and inside[0].is_dir() and inside[0].name.startswith("Export-"):
            root = inside[0]
        total, skipped = imports.import_path(session, root, args.strict)
    notices = [
        f"left out {count(others[kind], noun)}: {why}"
        for kind, noun, why in (
            ("table", "CSV file", "each row of a database is also a page"),
            ("attachment", "attachment", "unzip the export and `sync` it to keep them in place"),
        )
        if others[kind]
    ]
    return imports.finish(session, total, skipped, notices)
