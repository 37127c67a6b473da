"""The names that Logseq and Notion give a page, which come from no frontmatter."""

from notelith import _native
from notelith.core.names import shown
from notelith.markdown import inline_fields
from notelith.markdown.document import Document, Splice, mismatch
from notelith.v1.note_pb2 import Dialect
from notelith.v1.parsed_note_pb2 import ParsedNote


def of_file(rules: _native.Rules, path: str) -> tuple[str, ...]:
    """The names that any page at this path has, other than its file's stem."""
    return tuple(ParsedNote.FromString(rules.parse(path, b"", 0)).names)


def of_text(document: Document) -> str:
    """The page's `title::` in Logseq, or its top heading in Notion. Empty if it has none."""
    if document.dialect != Dialect.DIALECT_LOGSEQ:
        return document.parsed.top_heading
    field = inline_fields.page_property(document, "title")
    return field.value if field else ""


def rename(document: Document, name: str) -> Document:
    """Write the page's name where its tool keeps it."""
    if document.dialect == Dialect.DIALECT_LOGSEQ:
        return inline_fields.set_page_property(document, "title", name)
    parsed = document.parsed
    if parsed.top_heading:
        edited = document.after(Splice(*document.range(parsed.headings[0].span), f"# {name}"))
    else:
        edited = document.after(Splice(document.body_start, document.body_start, f"# {name}\n\n"))
    if edited.parsed.top_heading != name or len(edited.parsed.relations) != len(parsed.relations):
        raise mismatch(f"the title {shown(name)} cannot be written as the page's heading")
    return edited
