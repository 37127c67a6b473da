"""`backup`, and the half of `restore` that takes a backup."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from notelith.cli.arguments import Args, UsageError, file_path
from notelith.cli.output import count
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.core.errors import NotelithError
from notelith.v1 import store_service_pb2 as api


def define_backup(parser: Parser) -> None:
    """Define the arguments and handler of `notelith backup`."""
    parser.epilog = (
        "Reads and writes go on meanwhile. The file holds every note, all history, the packs and "
        "the tokens, unencrypted. `notelith restore FILE --store DIR` makes a store of it."
    )
    parser.add_argument("file", metavar="FILE", type=file_path, help="a new file on this machine")
    parser.add_argument("--force", action="store_true", help="replace FILE if it is a backup")
    parser.runs(_backup)


def _backup(session: Session, args: Args) -> int:
    from notelith.store import backups, files

    target = Path(os.path.realpath(args.file))
    if target.exists() and not (args.force and _begins_as_backup(target)):
        why = "is not a backup" if args.force else "exists: --force replaces a backup"
        session.out.fail("file_error", f"{args.file} {why}")
        return 1
    # A mistyped --store must not put an empty backup in the place of a good one.
    if not session.server and not (session.store / files.DATA).exists():
        session.out.fail("file_error", f"there is no store in {session.store}")
        return 1
    try:
        descriptor, name = tempfile.mkstemp(".part", ".notelith-", target.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(args.file)) from None
    partial = Path(name)
    try:
        with os.fdopen(descriptor, "w+b") as file:
            request = api.BackupStoreRequest()
            for reply in session.caller.stream("BackupStore", request, api.BackupStoreResponse):
                file.write(reply.data)
            file.flush()
            os.fsync(descriptor)
            summary = backups.verify(file, "that arrived")
        if target.exists() and not summary.revision and _has_history(target):
            why = f"{args.file} was kept: the store has never been written to, unlike that backup's"
            session.out.fail("file_error", why)
            return 1
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    files.sync(target.parent)
    line = f"backed up {count(summary.note_count, 'note')} to {args.file}"
    document = {"file": str(args.file), "size": target.stat().st_size, **summary._asdict()}
    session.out.result(document, [f"{line} (revision {summary.revision})"])
    return 0


def _begins_as_backup(path: Path) -> bool:
    from notelith.store.backups import MAGIC

    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def _has_history(backup: Path) -> bool:
    from notelith.store import backups

    with backup.open("rb") as file, suppress(NotelithError):
        return backups.verify(file, str(backup)).revision > 0
    return False


def names_backup(word: str) -> bool:
    """Whether `restore`'s argument is a backup and not a REF. No backup is a note."""
    from notelith import _native

    return not _native.is_note_path(word) and os.path.isfile(word)  # noqa: PTH113


def restore_backup(session: Session, args: Args) -> int:
    """Run `restore` on a backup file, creating the store, and return the exit status."""
    from notelith.store import backups

    if session.server:
        raise UsageError("a backup is restored on the store's machine: give --store DIR")
    options = ("revision", "path", "etag", "request_id", "dry_run", "source")
    if given := [name for name in options if getattr(args, name, None)]:
        raise UsageError(f"--{given[0].replace('_', '-')} is for a note, and {args.ref} is a file")
    with Path(args.ref).open("rb") as file:
        summary = backups.restore(file, args.ref, session.store)
    line = f"restored {count(summary.note_count, 'note')} to {session.store}"
    document = {"store": str(session.store), **summary._asdict()}
    session.out.result(document, [f"{line} (revision {summary.revision})"])
    return 0
