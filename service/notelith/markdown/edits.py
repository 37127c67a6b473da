"""Every kind of `Edit`."""

from collections.abc import Callable
from typing import Any

from notelith.markdown import additions, frontmatter, prose, removals
from notelith.markdown.document import Document
from notelith.model.errors import invalid
from notelith.v1.edit_pb2 import Edit, Field


def _set_field(document: Document, field: Field) -> Document:
    return frontmatter.set_field(document, frontmatter.setting_of(field))


KINDS: dict[str, Callable[[Document, Any], Document]] = {
    "append": prose.append,
    "prepend": prose.prepend,
    "find_replace": prose.find_replace,
    "replace_section": prose.replace_section,
    "insert_before_section": prose.insert_before_section,
    "insert_after_heading": prose.insert_after_heading,
    "append_to_section": prose.append_to_section,
    "set_field": _set_field,
    "remove_field": frontmatter.remove_field,
    "add_observation": additions.add_observation,
    "remove_observation": removals.remove_observation,
    "add_relation": additions.add_relation,
    "remove_relation": removals.remove_relation,
}


def apply_edit(document: Document, edit: Edit) -> Document:
    kind = edit.WhichOneof("kind")
    if kind is None:
        raise invalid("kind", f"is missing: give one of {', '.join(KINDS)}")
    return KINDS[kind](document, getattr(edit, kind))
