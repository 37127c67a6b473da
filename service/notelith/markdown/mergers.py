"""Adding all that one note says to another: its fields, its text and its names."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from notelith._native import snake
from notelith.markdown import inline_fields, meaning, outlines, prose, reserved, yaml_text
from notelith.markdown.document import BLANKS, LINE_END, Document, Splice, is_within, mismatch
from notelith.markdown.frontmatter import Setting, set_field
from notelith.markdown.meaning import Plain
from notelith.v1.note_pb2 import Dialect

# These name a note or place it. The merged note keeps its own.
_OWN_KEYS = ("title", "permalink", "slug", "aliases", "alias", "locked", "lane")
_TAG_KEYS = ("tags", "tag")
_MARKUP = re.compile(r"[\\`*_\[\]<#$%^]")


class Merger(NamedTuple):
    """A merged note."""

    document: Document
    # The keys that both notes had with other values. The added note's are now in the text.
    clashes: list[str]


def merged(kept: Document, added: Document, title: str) -> Merger:
    """Add a note to `kept`, under a heading with its `title` unless it starts with its own."""
    added = _with_own_labels(added, kept)
    kept, clashes = _with_fields(kept, added)
    lines = [f"- {key}: {_one_line(value)}" for key, value in clashes.items()]
    body = added.text(added.body_start, len(added.units)).lstrip("\r\n").rstrip(BLANKS)
    parts = [part for part in ("\n".join(lines), body, _comments(added)) if part]
    if not parts:
        return Merger(kept, [])
    if outlines.is_outline(kept):
        # A page's properties become those of one block, which stands for the page.
        end = outlines.page_properties_end(added)
        properties = added.text(added.body_start, end).strip(BLANKS).splitlines()
        block = "\n  ".join([f"- ## {_escaped(title)}", *(p.lstrip("- ") for p in properties)])
        rest = added.text(max(end, added.body_start), len(added.units)).strip("\r\n")
        text = "\n".join(filter(None, [block, *lines, rest]))
    else:
        headings = added.parsed.headings
        start = added.position(headings[0].span.start) if headings else None
        is_headed = start is not None and not added.units[added.body_start : start].strip(BLANKS)
        if is_headed and lines:
            end = added.range(headings[0].span)[1]
            heading, rest = added.text(added.body_start, end), added.text(end, len(added.units))
            own = heading.strip(BLANKS), parts[0], rest.lstrip("\r\n").rstrip(BLANKS)
            parts[:2] = filter(None, own)
        parts[:0] = [] if is_headed else [f"## {_escaped(title)}"]
        needs_gap = kept.units[kept.body_start :].strip(BLANKS) and not _ends_blank(kept)
        text = "\n" * bool(needs_gap) + "\n\n".join(parts)
    result = prose.append(kept, LINE_END.sub("\n", text) + "\n")
    # An unclosed code block or comment at the end of `kept` would swallow what follows it.
    if _body_links(result) < _body_links(kept) + _body_links(added):
        raise mismatch("the other note's text would not read the same at this one's end")
    return Merger(result, [*clashes])


def with_aliases(document: Document, names: Sequence[str]) -> Document:
    """Add names to the note's aliases, where its tool keeps them."""
    if not names:
        return document
    if document.dialect == Dialect.DIALECT_LOGSEQ:
        field = inline_fields.page_property(document, "alias")
        linked = (f"[[{name}]]" if "," in name else name for name in names)
        value = ", ".join(filter(None, [field and field.value, *linked]))
        return inline_fields.set_page_property(document, "alias", value)
    return set_field(document, aliases_setting(document, names))


def aliases_setting(document: Document, names: Sequence[str]) -> Setting:
    """The frontmatter that has the note's aliases, and then these."""
    keys = (key for key in meaning.fields(document.parsed) if key.lower() in ("aliases", "alias"))
    return Setting(next(keys, "aliases"), [*document.parsed.aliases, *names])


def _ends_blank(document: Document) -> bool:
    return document.units.endswith(document.line_end * 2)


def _body_links(document: Document) -> int:
    written = (each for each in document.parsed.relations if not each.optional)
    return sum(document.position(each.span.start) >= document.body_start for each in written)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _one_line(value: Plain) -> str:
    return " ".join(value.split()) if isinstance(value, str) else yaml_text.spelt(value, links=True)


def _listed(value: Plain) -> list[Plain]:
    return value if isinstance(value, list) else [value]


def _with_fields(kept: Document, added: Document) -> tuple[Document, dict[str, Plain]]:
    """Copy the frontmatter keys, joining lists. Also returns those that cannot be joined."""
    own = {snake(key) or key: (key, value) for key, value in meaning.fields(kept.parsed).items()}
    is_alike = kept.parsed.toml_frontmatter == added.parsed.toml_frontmatter
    clashes: dict[str, Plain] = {}
    for entry in added.parsed.frontmatter:
        value = meaning.plain(entry.value)
        key, mine = own.get(snake(entry.key) or entry.key, (entry.key, None))
        if entry.key.lower() in _OWN_KEYS or (value in (None, mine) and key in dict(own.values())):
            continue
        if mine is None:
            written = added.text(*added.range(entry.span)) if is_alike and key == entry.key else ""
            kept = set_field(kept, Setting(key, value, links=True, written=written))
        elif key.lower() in _TAG_KEYS:
            tags = {
                tag.casefold(): tag for tag in reversed([*kept.parsed.tags, *added.parsed.tags])
            }
            ordered = dict.fromkeys(t.casefold() for t in [*kept.parsed.tags, *added.parsed.tags])
            kept = set_field(kept, Setting(key, [tags[tag] for tag in ordered]))
        elif isinstance(mine, list) or isinstance(value, list):
            more = [item for item in _listed(value) if item not in _listed(mine)]
            kept = set_field(kept, Setting(key, _listed(mine) + more, links=True)) if more else kept
        else:
            clashes[entry.key] = value
    return kept, clashes


def _comments(document: Document) -> str:
    """The comment lines of the frontmatter, as one HTML comment."""
    if not document.body_start:
        return ""
    ranges = sorted(document.range(entry.span) for entry in document.parsed.frontmatter)
    marks = re.compile(r"#[^\r\n]*").finditer(document.units, *document.inside_fences)
    lines = [document.text(*mark.span()) for mark in marks if not is_within(ranges, mark.start())]
    text = "\n".join(lines).replace("-->", "-- >")
    return f"<!--\n{text}\n-->" if lines else ""


def _with_own_labels(added: Document, kept: Document) -> Document:
    """Give new labels to the footnotes and link definitions whose labels `kept` also defines."""
    theirs = {d.name: kept.text(d.start, d.end).strip() for d in reserved.definitions(kept)}
    own = {d.name: added.text(d.start, d.end).strip() for d in reserved.definitions(added)}
    splices: list[Splice] = []
    for name, text in own.items():
        # Two equal link definitions do no harm.
        if name in theirs and (name.startswith("[^") or theirs[name] != text):
            labels = (f"{name[:-1]}-{number}]" for number in count(2))
            free = next(label for label in labels if label not in theirs and label not in own)
            splices += _relabellings(added, name, free)
    return added.after(*splices) if splices else added


def _relabellings(document: Document, old: str, new: str) -> Iterator[Splice]:
    code = [document.positions(span) for span in document.layout.code]
    units = document.units
    for found in re.finditer(r"(?<![\[\\])\[[^\[\]]+\]", units):
        start, end = found.span()
        label = document.text(start + 1, end - 1)
        if f"[{' '.join(label.casefold().split())}]" != old or is_within(code, start):
            continue
        is_defined = (
            units[end : end + 1] == ":" and not units[document.line_start(start) : start].strip()
        )
        if old.startswith("[^") or is_defined or units[start - 1 : start] == "]":
            yield Splice(start, end, new)
        elif units.startswith("[]", end):
            yield Splice(end, end + 2, new)
        elif units[end : end + 1] not in ("(", "["):
            # The label is also the link's text, which stays.
            yield Splice(end, end, new)
