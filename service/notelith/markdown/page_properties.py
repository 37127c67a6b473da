"""Setting and removing a key of a Logseq page, which has `key:: value` lines for frontmatter."""

import re

from notelith.core.names import shown
from notelith.markdown import inline_fields, value_types, yaml_text
from notelith.markdown.document import Document, mismatch
from notelith.markdown.frontmatter import Setting
from notelith.markdown.meaning import Plain
from notelith.v1.edit_pb2 import InlineFieldMatch
from notelith.v1.note_pb2 import Dialect

# Only frontmatter gives these a meaning.
_FRONTMATTER_ONLY = ("permalink", "slug")
# Their values are names of pages, with commas between them.
_NAME_LISTS = ("alias", "tags", "type")
_MARKUP = re.compile(r'[\[#]|\(\(|\A".*"\Z')
_NUMBER_OR_DATE = re.compile(r"\A-?[0-9]\S*\Z|[0-9]{4}|\A(?i:true|false)\Z")


def takes(document: Document, key: str) -> bool:
    """Whether the key belongs among the note's page properties, and not in frontmatter."""
    is_page = document.dialect == Dialect.DIALECT_LOGSEQ
    has_frontmatter = document.parsed.HasField("frontmatter_span")
    return is_page and not has_frontmatter and key not in _FRONTMATTER_ONLY


def set_property(document: Document, setting: Setting) -> Document:
    """Set a page property. Text that would read as something else is put in quotes."""
    key, value = _logseq_key(setting.key), setting.value
    if key in _NAME_LISTS or isinstance(value, list):
        names = value if isinstance(value, list) else [value]
        text = ", ".join(_list_item(key, name) for name in names)
    elif isinstance(value, dict):
        raise mismatch(f"the page property {shown(key)} cannot hold a map")
    else:
        text = _spelt(key, value or "", setting)
    return inline_fields.set_page_property(document, key, text)


def remove_property(document: Document, key: str) -> Document:
    """Remove a page property. Raises if there is none."""
    if not (field := inline_fields.page_property(document, _logseq_key(key))):
        raise mismatch(f"the page has no property {shown(key)}")
    match = InlineFieldMatch(key=field.key, line=field.line)
    return inline_fields.remove_inline_field(document, match)


def _logseq_key(key: str) -> str:
    return "alias" if key.lower() == "aliases" else key.lower()


def _list_item(key: str, item: Plain) -> str:
    """An item of a list. Logseq has lists of pages, and of nothing else."""
    if isinstance(item, str) and value_types.is_link(item):
        return item
    if isinstance(item, str) and key in _NAME_LISTS:
        return f"[[{item}]]" if "," in item else item
    raise mismatch(f"the page property {shown(key)} can hold a list only of links")


def _spelt(key: str, text: str, setting: Setting) -> str:
    if isinstance(text, yaml_text.Literal) or key == "title":
        return text
    if setting.is_typed and value_types.is_exact_literal(text):
        return text
    # JSON has no dates or links, so there a string may stand for one.
    if setting.links and value_types.is_date(text):
        return text
    if (setting.is_typed or setting.links) and value_types.is_link(text):
        return text
    may_be_typed = not setting.is_typed and _NUMBER_OR_DATE.search(text)
    if not (may_be_typed or value_types.is_literal(text) or _MARKUP.search(text)):
        return text
    if '"' in text:
        raise mismatch(f"the page property {shown(key)} cannot keep {shown(text)} as text")
    return f'"{text}"'
