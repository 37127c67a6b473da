"""The requests of `edit` and `batch`, from plain arguments."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import Any, Self

from notelith_client import _requests
from notelith_client._base import taking
from notelith_client._messages import Fields, message
from notelith_client._requests import Names
from notelith_client.v1 import note_service_pb2 as notes
from notelith_client.v1.edit_pb2 import Edit


def edit(
    ref: str,
    *edits: Fields | Edit,
    replace: Mapping[str, str] | None = None,
    set_fields: Mapping[str, object] | None = None,
    remove_fields: Names = (),
    prepend: str | None = None,
    append: str | None = None,
    etag: str = "",
    request_id: str = "",
    validate_only: bool = False,
) -> notes.EditNoteRequest:
    """Change parts of a note in one revision, and keep its other bytes.

    The changes are made in the order of these parameters. Each of `edits` is any of the API's, such
    as `{"set_task": {"text": "Buy milk", "done": True}}`. `replace` maps texts that occur once to
    their replacements. `set_fields` and `remove_fields` change keys of the frontmatter.
    """
    all_edits = [
        *edits,
        *(
            {"find_replace": {"find": old, "replace": new}}
            for old, new in _pairs("replace", replace)
        ),
        *({"set_field": _field(key, value)} for key, value in _pairs("set_fields", set_fields)),
        *({"remove_field": key} for key in _requests.names(remove_fields)),
        *([] if prepend is None else [{"prepend": prepend}]),
        *([] if append is None else [{"append": append}]),
    ]
    fields = {"ref": ref, "edits": all_edits, "etag": etag}
    options = {"request_id": request_id, "validate_only": validate_only}
    return message(notes.EditNoteRequest, fields | options, "edit")


def _pairs(name: str, given: Mapping[str, Any] | None) -> Iterable[tuple[str, Any]]:
    if not isinstance(given, Mapping | None):
        raise TypeError(f"edit.{name} takes a dict, not {given!r}")
    return (given or {}).items()


def _field(key: str, value: object) -> Fields:
    if isinstance(value, str):
        return {"key": key, "text": value}
    if isinstance(value, date):
        return {"key": key, "typed": value.isoformat()}
    try:
        return {"key": key, "json": json.dumps(value, allow_nan=False, default=_iso_date)}
    except (TypeError, ValueError) as error:
        raise type(error)(f"edit.set_fields.{key} cannot be written: {error}") from None


def _iso_date(value: object) -> str:
    if not isinstance(value, date):
        raise TypeError(f"frontmatter has no type for a {type(value).__name__}")
    return value.isoformat()


class Batch(Iterable[notes.Operation]):
    """Operations for a client's `batch`. Each method adds one, and returns this batch.

    `request_id` and `validate_only` belong to the whole, so give them to `batch`.
    """

    def __init__(self) -> None:
        self._operations: list[notes.Operation] = []

    def __iter__(self) -> Iterator[notes.Operation]:
        return iter(self._operations)

    def __len__(self) -> int:
        return len(self._operations)

    @taking(_requests.write)
    def write(self, request: notes.WriteNoteRequest) -> "Batch":
        return self._add(write=request)

    @taking(edit)
    def edit(self, request: notes.EditNoteRequest) -> "Batch":
        return self._add(edit=request)

    def move(
        self, ref: str, path: str = "", *, title: str = "", keep_links: bool = False, etag: str = ""
    ) -> "Batch":
        """Move a note to a path, or into a folder that ends in `/`, or give it another title.

        Links to it are rewritten, unless `keep_links`.
        """
        fields = {"ref": ref, "path": path, "title": title, "keep_links": keep_links, "etag": etag}
        return self._add(move=message(notes.MoveNoteRequest, fields, "move"))

    @taking(_requests.delete)
    def delete(self, request: notes.DeleteNoteRequest) -> "Batch":
        return self._add(delete=request)

    def _add(self, **operation: Any) -> Self:
        self._operations.append(notes.Operation(**operation))
        return self


def batch(
    operations: Iterable[Fields | notes.Operation],
    *,
    request_id: str = "",
    validate_only: bool = False,
) -> notes.BatchWriteRequest:
    """Make several writes, edits, moves and deletes as one revision, or else none of them.

    `operations` is a `Batch`, or dicts such as `{"delete": {"ref": "Draft"}}`. An error's
    `metadata["operation"]` is the place of the one that failed, from 0.
    """
    fields = {"operations": operations, "request_id": request_id, "validate_only": validate_only}
    return message(notes.BatchWriteRequest, fields, "batch")
