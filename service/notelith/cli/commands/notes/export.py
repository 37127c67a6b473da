"""`export`, which writes notes as files, never outside the folder whatever paths a server sends."""

import os
import stat
import tempfile
from collections import Counter
from pathlib import Path, PurePath

from notelith import _native
from notelith.cli import options
from notelith.cli.arguments import Args, UsageError, file_path
from notelith.cli.commands.interchange import GRAPH_FORMATS
from notelith.cli.output import error_document
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.core.errors import NotelithError, Reason
from notelith.v1.note_service_pb2 import ExportNotesRequest, ExportNotesResponse, File


def define_export(parser: Parser) -> None:
    """Define the arguments and handler of `notelith export`."""
    parser.add_argument(
        "dir",
        metavar="PATH",
        type=file_path,
        help="a folder, which is created if it is not there; or for a graph, a file",
    )
    parser.add_argument(
        "--format",
        choices=("markdown", "csv", "jsonl", "graphml"),
        help="CSV is two files, of nodes and of edges (default: markdown)",
    )
    parser.add_argument("--folder", default="", help="only the notes under this folder")
    parser.add_argument(
        "--overwrite", action="store_true", help="replace files that differ, instead of failing"
    )
    graphs = parser.add_argument_group("graphs")
    options.add_matching(graphs, "only what this statement returns")
    options.add_as_of_options(graphs)
    options.add_valid_at(graphs)
    parser.runs(_export)


def _export(session: Session, args: Args) -> int:
    named = None if args.dir.is_dir() else GRAPH_FORMATS.get(args.dir.suffix.lower())
    is_graph = bool(args.matching or options.as_of(args) or args.valid_at)
    # The name alone does not choose a format, since scripts may rely on its giving a folder.
    if (format := args.format or (named if is_graph else None) or "markdown") != "markdown":
        from notelith.cli.commands.interchange import graph_exports

        return graph_exports.run(session, args, format)
    if is_graph:
        raise UsageError("--matching and the times are for --format csv, jsonl or graphml")
    if named and not args.format:
        session.out.tell(f"{args.dir} is a folder of notes. For a graph, add --format {named}.")
    request = ExportNotesRequest(source=session.source, folder=args.folder)
    destination = None
    counts = Counter(written=0, unchanged=0)
    failed: list[dict[str, str]] = []
    revision = 0
    damage = None
    try:
        for reply in session.caller.stream("ExportNotes", request, ExportNotesResponse):
            # Not before the first reply, so that a refused export leaves no folder behind.
            destination = destination or Destination(args.dir, overwrite=args.overwrite)
            revision = reply.revision
            failed += ({"path": file.path, "reason": file.reason} for file in reply.failed)
            for file in reply.files:
                try:
                    counts["written" if destination.put(file) else "unchanged"] += 1
                except OSError as error:
                    failed.append({"path": file.path, "reason": error.strerror or str(error)})
    except NotelithError as error:
        if error.reason is not Reason.STORE_DAMAGED or destination is None:
            raise
        damage = error
    session.out.remarks(f"{file['path']}: failed: {file['reason']}" for file in failed)
    summary = ", ".join(f"{number:,} {word}" for word, number in counts.items())
    document: dict[str, object] = {**counts, "failed": failed, "revision": revision}
    if damage:
        session.out.tell(f"notelith: {damage.message}")
        document["error"] = error_document(damage.reason.name, damage.message, damage.metadata)
    session.out.result(document, [f"{summary}, {len(failed):,} failed (revision {revision})"])
    return 1 if failed or damage else 0


class Destination:
    """The folder that an export writes to. A file that cannot be written raises `OSError`."""

    def __init__(self, root: Path, *, overwrite: bool) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self._root = root.resolve()
        self._overwrite = overwrite
        self._folders: dict[PurePath, Path] = {}
        # A file system may ignore case, and then two notes have one file.
        self._claimed: set[tuple[int, int]] = set()

    def put(self, file: File) -> bool:
        """Write a note's file. Returns False if an identical file was already there."""
        target = self._place(file.path)
        try:
            found = target.lstat()
        except FileNotFoundError:
            _create(target, file.data)
            self._finish(target, file)
            return True
        if not stat.S_ISREG(found.st_mode):
            raise OSError("a folder, link or device is in the way")
        if found.st_size == len(file.data) and target.read_bytes() == file.data:
            self._claimed.add((found.st_dev, found.st_ino))
            return False
        if (found.st_dev, found.st_ino) in self._claimed:
            raise OSError("this file system gives another exported note the same file")
        if not self._overwrite:
            raise OSError("a different file is there; --overwrite replaces it")
        _replace(target, file.data, stat.S_IMODE(found.st_mode))
        self._finish(target, file)
        return True

    def _place(self, path: str) -> Path:
        # Names go to disk as UTF-8, which is how import reads them, whatever the locale.
        relative = PurePath(os.fsdecode(path.encode()))
        escapes = relative.anchor or ".." in relative.parts
        if escapes or "\0" in path or not _native.is_note_path(path):
            raise OSError("not the path of a note inside the folder")
        if (folder := self._folders.get(relative.parent)) is None:
            folder = Path(os.path.realpath(self._root / relative.parent))
            if not folder.is_relative_to(self._root):
                raise OSError("a symbolic link leads out of the folder")
            folder.mkdir(parents=True, exist_ok=True)
            self._folders[relative.parent] = folder
        return folder / relative.name

    def _finish(self, target: Path, file: File) -> None:
        written = target.stat()
        self._claimed.add((written.st_dev, written.st_ino))
        if file.HasField("write_time"):
            modified = file.write_time.seconds * 10**9 + file.write_time.nanos
            os.utime(target, ns=(written.st_atime_ns, modified))


def _create(target: Path, data: bytes) -> None:
    stream = target.open("xb")
    try:
        with stream:
            stream.write(data)
    except BaseException:
        target.unlink()
        raise


def _replace(target: Path, data: bytes, mode: int) -> None:
    """Replace a file atomically, through a temporary file."""
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=".notelith-")
    temporary = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(data)
        temporary.chmod(mode)
        temporary.replace(target)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
