"""Reading a folder's settings files, and asking the store how to scan the folder under them."""

from pathlib import Path

from notelith import _native
from notelith.core.errors import NotelithError, Reason
from notelith.engine.caller import Caller
from notelith.folders import marks
from notelith.folders.settings import MOST_BYTES
from notelith.v1.note_service_pb2 import (
    FolderMarks,
    InspectFolderRequest,
    InspectFolderResponse,
    SkipRule,
)


def read_settings(root: Path) -> InspectFolderRequest:
    """Read every dialect's settings files. One that is too large is cut just past the limit."""
    found = InspectFolderRequest()
    for path in (marks.OBSIDIAN_FOLDER, *marks.SETTINGS_FILES):
        try:
            if path == marks.OBSIDIAN_FOLDER and (root / path).is_dir():
                found.settings.add(path=path)
            # Opening a pipe of that name would wait for ever.
            elif path != marks.OBSIDIAN_FOLDER and (root / path).is_file():
                with (root / path).open("rb") as stream:
                    found.settings.add(path=path, data=stream.read(MOST_BYTES + 1))
        except OSError as error:
            reason = Reason.UNREADABLE_NOTE.name
            found.unreadable.add(path=path, reason=error.strerror, error_reason=reason)
    return found


def settings_stamps(root: Path) -> list[tuple[int, int, int] | None]:
    """A value that changes when a settings file does, and costs no read."""
    stamps: list[tuple[int, int, int] | None] = []
    for path in marks.SETTINGS_FILES:
        try:
            status = (root / path).stat()
            stamps.append((status.st_ino, status.st_size, status.st_ctime_ns))
        except OSError:
            stamps.append(None)
    return stamps


def inspect(caller: Caller, source: str, root: Path) -> InspectFolderResponse:
    """Find a folder's marks and skip rules."""
    request = read_settings(root)
    request.source = source
    try:
        return caller.call("InspectFolder", request, InspectFolderResponse)
    except NotelithError as error:
        if "unimplemented" not in error.metadata:
            raise
    # The server is from before dialects, and would refuse these files.
    rule = SkipRule(pattern=r"\.mdx$", ignore_case=True, reason="the server takes no .mdx files")
    return InspectFolderResponse(skip_rules=[rule])


def scan(root: Path, inspected: InspectFolderResponse) -> _native.Scan:
    """Scan a folder or a file under the skip rules that `inspect` gave."""
    rules = [(rule.pattern, rule.ignore_case, rule.reason) for rule in inspected.skip_rules]
    return _native.Scan(str(root), rules)


def marks_of(inspected: InspectFolderResponse, whole: _native.Scan) -> FolderMarks:
    """The marks to import with. Where no settings tell, the names of all the files do."""
    found = FolderMarks()
    found.CopyFrom(inspected.marks)
    found.dialect = found.dialect or marks.of_names(whole.paths)
    return found
