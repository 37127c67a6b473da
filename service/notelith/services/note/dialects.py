"""How a folder's marks decide a source's dialect, and the InspectFolder RPC."""

from dataclasses import replace

from notelith import _native
from notelith.core.errors import invalid
from notelith.core.names import source_name
from notelith.engine.view import View
from notelith.folders import marks, settings
from notelith.folders.record import local_path
from notelith.store.tables import PageNaming, Source
from notelith.v1 import note_pb2
from notelith.v1.folder_service_pb2 import Folder
from notelith.v1.note_pb2 import DIALECT_LOGSEQ, DIALECT_PLAIN, Dialect
from notelith.v1.note_service_pb2 import FolderMarks, InspectFolderRequest, InspectFolderResponse


def inspect_folder(view: View, request: InspectFolderRequest) -> InspectFolderResponse:
    """Work out a folder's marks, and what an import into the source should skip."""
    view.check_reach(name := source_name(request.source))
    # A file that cannot be read is still a mark.
    files = {file.path: b"" for file in request.unreadable}
    files |= {file.path: file.data for file in request.settings}
    found, source = settings.marks_of(files), view.snapshot.source(name)
    dialect = source.dialect if source else 0
    if not dialect and _is_open(view, name):
        dialect = found.dialect
    reply = settings.rules_of(files, dialect)
    reply.failed.extend(each for each in request.unreadable if marks.uses(dialect, each.path))
    reply.marks.CopyFrom(found)
    reply.dialect = Dialect.ValueType(dialect)
    return reply


def page_naming_of(message: note_pb2.PageNaming) -> PageNaming:
    """A request's `PageNaming`, checked, as it is stored."""
    for name in ("journal_title_format", "journal_file_format"):
        if len(getattr(message, name)) > settings.LONGEST_DATE_FORMAT:
            raise invalid(name, f"has over {settings.LONGEST_DATE_FORMAT} characters")
    return PageNaming._make(getattr(message, name) for name in PageNaming._fields)


def with_marks(view: View, source: Source, batch: _native.Batch) -> Source:
    """The source as it will be once it has taken in the batch's marks, if there are any.

    One that has notes keeps its reading, and only remembers what its folder looks like.
    """
    if (serialised := batch.marks) is None or not view.call.has_all_lanes:
        return source
    found = FolderMarks.FromString(serialised)
    if (dialect := found.dialect) not in Dialect.values():
        raise invalid("marks.dialect", f"is {dialect}, which is no Dialect")
    folder = view.snapshot.folder(source.name)
    is_own = folder is None or folder.path == batch.folder
    if not source.dialect and _is_open(view, source.name):
        dialect = dialect or marks.of_names(batch.paths())
        if dialect != DIALECT_PLAIN:
            source, is_own = replace(source, dialect=dialect), True
    elif not source.dialect and is_own and dialect > DIALECT_PLAIN:
        source = replace(source, folder_dialect=dialect)
    is_logseq = (source.dialect or source.folder_dialect) == DIALECT_LOGSEQ
    if is_own and is_logseq and found.HasField("page_naming"):
        source = replace(source, page_naming=page_naming_of(found.page_naming))
    return source


def proposed_dialect(view: View, source: Source) -> int:
    """The dialect that a source's folder or paths show, if it has none. Zero if they show none."""
    if source.dialect or not (ids := view.ids(source.name)):
        return 0
    folder = view.snapshot.folder(source.name)
    root = folder and local_path(Folder(path=folder.path, machine=folder.machine))
    if found := (root and marks.of_folder(root)) or source.folder_dialect:
        return found
    versions = map(view.snapshot.version, ids[:: len(ids) // marks.SAMPLED_PATHS + 1])
    found = marks.of_stored_paths([version.path for version in versions if version])
    return 0 if found == DIALECT_PLAIN else found


def _is_open(view: View, source: str) -> bool:
    """Whether an import may choose the dialect: the caller sees all the source, and it is empty."""
    return view.call.has_all_lanes and not view.graph.ids([(source, ())], b"", limit=1)
