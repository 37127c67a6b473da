"""Editing a note."""

from collections.abc import Callable, Sequence
from typing import Any

from notelith.core import limits
from notelith.core.errors import invalid
from notelith.engine.change import Change
from notelith.engine.view import note_bytes
from notelith.lookup import refs
from notelith.markdown import (
    additions,
    frontmatter,
    inline_fields,
    page_properties,
    prose,
    removals,
    tasks,
)
from notelith.markdown.document import Document, refusals_about
from notelith.services.note.writes import check_etag, check_unlocked, number_of, put_note
from notelith.services.schema.validation import judge
from notelith.v1.edit_pb2 import Edit, Field
from notelith.v1.note_service_pb2 import EditNoteRequest, EditNoteResponse


def _set_field(document: Document, field: Field) -> Document:
    setting = frontmatter.setting_of(field)
    if page_properties.takes(document, setting.key):
        return page_properties.set_property(document, setting)
    return frontmatter.set_field(document, setting)


def _remove_field(document: Document, key: str) -> Document:
    if page_properties.takes(document, key):
        return page_properties.remove_property(document, key)
    return frontmatter.remove_field(document, key)


KINDS: dict[str, Callable[[Document, Any], Document]] = {
    "append": prose.append,
    "prepend": prose.prepend,
    "find_replace": prose.find_replace,
    "replace_section": prose.replace_section,
    "insert_before_section": prose.insert_before_section,
    "insert_after_heading": prose.insert_after_heading,
    "append_to_section": prose.append_to_section,
    "set_field": _set_field,
    "remove_field": _remove_field,
    "add_observation": additions.add_observation,
    "remove_observation": removals.remove_observation,
    "add_relation": additions.add_relation,
    "remove_relation": removals.remove_relation,
    "set_inline_field": inline_fields.set_inline_field,
    "remove_inline_field": inline_fields.remove_inline_field,
    "set_task": tasks.set_task,
}


def apply_edit(document: Document, edit: Edit) -> Document:
    """Apply one edit of any kind to a document."""
    kind = edit.WhichOneof("kind")
    if kind is None:
        raise invalid("kind", f"is missing: give one of {', '.join(KINDS)}")
    return KINDS[kind](document, getattr(edit, kind))


def check_edits(edits: Sequence[Edit]) -> None:
    """Raise if a request has no edits, or too many."""
    if not edits:
        raise invalid("edits", "is empty: give at least one edit")
    limits.check("edits_per_request", len(edits), "the number of edits")


def edit(change: Change, request: EditNoteRequest, *, content: bool) -> EditNoteResponse:
    """Edit and store a note without schema validation. `content` puts its text in the reply."""
    check_edits(request.edits)
    id = refs.find_whole(change, change.source(request.source).name, request.ref)
    note = change.note(id, content=True)
    check_etag(note.path, note, request.etag)
    check_unlocked(note, request.ignore_lock)
    source = change.source(note.source)
    rules, data = change.rules(source), note_bytes(note)
    document = Document(rules, note.path, data, change.time, dialect=source.dialect)
    for at, one in enumerate(request.edits, 1):
        change.call.check_deadline()
        with refusals_about(note.path, f", edit {at}" if len(request.edits) > 1 else ""):
            document = apply_edit(document, one)
    _, kind, warnings = put_note(change, source, note.path, document.data, note)
    return EditNoteResponse(note=change.note(id, content=content), kind=kind, warnings=warnings)


def edit_note(change: Change, request: EditNoteRequest) -> EditNoteResponse:
    """Apply edits to a note in order, and validate the result against its schema."""
    reply = edit(change, request, content=True)
    reply.findings.extend(judge(change, [number_of(reply.note)]))
    return reply
