"""A scan's files as the `files` of serialised `ImportNotesRequest`s."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain

from notelith import _native
from notelith.core import limits
from notelith.core.errors import NotelithError
from notelith.v1.note_service_pb2 import File, ImportNotesRequest
from notelith.v1.parsed_note_pb2 import ParsedNote

_BATCH_BYTES = 16 << 20
# The writer is idle until the first batch is parsed, so a large import starts with a small one.
# Any other is best kept whole: it is then one revision, validated against all its own schemas.
_LARGE_IMPORT_FILES = 10_000
_FIRST_BATCH_FILES = 2_000

# The `files` of a serialised request, and how many files were tried to fill it.
Batch = tuple[bytes, int]


def of(scan: _native.Scan | _native.GraphImport) -> Iterator[Batch]:
    """Split a scan's files into batches. There is always at least one."""
    most = limits.ALL["import_batch_files"]
    first = _FIRST_BATCH_FILES if len(scan) > _LARGE_IMPORT_FILES else most
    # An empty folder is a request too, which checks the source's name and reports the revision.
    yield scan.next_batch(_BATCH_BYTES, first) or (b"", 0)
    while batch := scan.next_batch(_BATCH_BYTES, most):
        yield batch


def schemas_first(scan: _native.Scan, rescan: Callable[[], _native.Scan]) -> Iterator[Batch]:
    """Split a scan's files into batches, with every schema note in the first.

    A batch is validated against the schemas stored so far, so none may wait in a later one.
    """
    batches = of(scan)
    first = next(batches)
    if first[1] == len(scan):
        yield first
        return
    schemas = list(_schema_notes(rescan()))
    yield ImportNotesRequest(files=schemas).SerializeToString(), 0
    sent = {file.path for file in schemas}
    for files, number in chain([first], batches):
        rest = [
            file for file in ImportNotesRequest.FromString(files).files if file.path not in sent
        ]
        yield ImportNotesRequest(files=rest).SerializeToString(), number


def _schema_notes(scan: _native.Scan) -> Iterator[File]:
    from notelith.schema.pack import SCHEMA_TYPE

    rules = _native.Rules("")
    for files, _ in of(scan):
        for file in ImportNotesRequest.FromString(files).files:
            # The import itself reports a file that cannot be read.
            with suppress(NotelithError):
                if SCHEMA_TYPE in _native.readable(file.data).lower():
                    parsed = ParsedNote.FromString(rules.parse(file.path, file.data, 0))
                    if _native.snake(parsed.type) == SCHEMA_TYPE:
                        # A copy, which does not keep its whole batch in memory.
                        yield File.FromString(file.SerializeToString())
