"""The notes that an import of a graph could replace, and what each would lose by that."""

import os
import re
import tempfile
from collections.abc import Iterator

from notelith.cli.session import Session
from notelith.core.errors import NotelithError, Reason
from notelith.core.names import shown
from notelith.folders.import_batches import Batch
from notelith.v1.note_service_pb2 import (
    ExportNotesRequest,
    ExportNotesResponse,
    FailedFile,
    File,
    ImportNotesRequest,
)

_KEY = re.compile(rb"[^-\s#][^\n]*?:(?= )|.+")
# A relation's verb and target, if only what an import writes follows them.
_RELATION = re.compile(rb"- \S+ \[\[[^|\]]+(?=(?:\|[^\]]*)?\]\](?: #\S+)*(?: \{.*\})?$)|.+")


def _parts(data: bytes) -> list[bytes]:
    """A note's keys, relations and other lines. The values of the first two may change."""
    head, _, body = data.partition(b"---\n")[2].partition(b"---\n")
    if not data.startswith(b"---\n"):
        head, body = b"", data
    lines = [_KEY.match(line) for line in head.splitlines()]
    lines += [_RELATION.match(line) for line in body.splitlines()]
    return [found[0] for found in lines if found]


class StoredNotes:
    """A source's notes in a temporary file, so that only their paths take memory."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        # The size and the start of each note, by path.
        self._places: dict[str, tuple[int, int]] = {}
        self.refused: list[FailedFile] = []

    def close(self) -> None:
        """Remove the temporary file."""
        self._file.close()

    def read(self, session: Session) -> None:
        """Copy the notes of the session's source, which need not exist."""
        request = ExportNotesRequest(source=session.source)
        try:
            for reply in session.caller.stream("ExportNotes", request, ExportNotesResponse):
                for file in reply.files:
                    start = self._file.tell()
                    self._places[file.path] = self._file.write(file.data), start
        except NotelithError as error:
            if error.reason is not Reason.SOURCE_NOT_FOUND:
                raise
        self._file.flush()

    def spared(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """Take out the nodes whose notes would lose something, and add them to `refused`."""
        for data, number in batches:
            if self._places:
                files = filter(self._allows, ImportNotesRequest.FromString(data).files)
                yield ImportNotesRequest(files=files).SerializeToString(), number
            else:
                yield data, number

    def _allows(self, file: File) -> bool:
        if file.create_only or file.path not in self._places:
            return True
        old = os.pread(self._file.fileno(), *self._places[file.path])
        if old == file.data:
            return True
        kept = set(_parts(file.data))
        if not (lost := [part for part in _parts(old) if part not in kept]):
            return True
        first = shown(lost[0].decode(errors="replace"))
        more = f" and {len(lost) - 1:,} more" if lost[1:] else ""
        cause = f"the note there would lose its line {first}{more}; --overwrite replaces it"
        reason = Reason.NOTE_EXISTS.name
        self.refused.append(FailedFile(path=file.path, reason=cause, error_reason=reason))
        return False
