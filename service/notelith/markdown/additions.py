"""Adding one observation or relation, written so that the parser reads each part back as given."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from notelith.core.errors import invalid
from notelith.core.names import shown
from notelith.markdown import meaning, prose, reserved, yaml_text
from notelith.markdown.document import Document, Splice, mismatch
from notelith.v1.edit_pb2 import NewObservation, NewRelation
from notelith.v1.parsed_note_pb2 import LinkForm, Observation, ParsedNote, Relation

S = TypeVar("S", Observation, Relation)

_BULLET = re.compile(r"[-*+](?=[ \t])")
_BRACKETED = re.compile(r"[-*+][ \t]+\[(?!\[)")
# The lines that hang under a list item.
_NESTED = re.compile(r"(?:[\r\n]++(?:[ \t]++[\r\n]++)*+[ \t]++[^\r\n]++)*+")
# What would end the line, or open a comment or maths that a later edit could close.
UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff]|%%|\\$\\$|<!--")


def add_observation(document: Document, new: NewObservation) -> Document:
    """Add an observation as a list item. Raises if it cannot be written to read back the same."""
    tags = [tag.removeprefix("#") for tag in new.tags]
    if not new.content:
        raise invalid("content", "is empty")
    if not (new.category or tags):
        raise invalid("category", "is empty, and an observation needs a category or a tag")

    def items(category: str, content: str, tags: Sequence[str], context: str) -> list[str]:
        head = f"[{category}] " if category else ""
        tail = "".join(f" #{tag}" for tag in tags) + (f" ({context})" if context else "")
        if UNSAFE.search(head + tail):
            return []
        spellings = [] if UNSAFE.search(content) else [content]
        spellings += [f"={yaml_text.quoted(content)}"] * bool(category)
        return [head + spelling + tail for spelling in spellings]

    def attempt(
        document: Document, category: str, content: str, tags: Sequence[str], context: str
    ) -> Document | None:
        def is_right(o: Observation) -> bool:
            parts = o.category, o.value, list(o.tags), o.context
            has_more = o.subject or o.attributes or o.HasField("period")
            return parts == (category, content, tags, context) and not has_more

        spelt = items(category, content, tags, context)
        return _add(document, spelt, lambda parsed: parsed.observations, is_right, tags)

    if edited := attempt(document, new.category, new.content, tags, new.context):
        return edited
    empty = document.with_data(b"")
    if new.category and not attempt(empty, new.category, "a", [], ""):
        raise _unwritable("category", new.category)
    for tag in tags:
        if not attempt(empty, "a", "a", [tag], ""):
            raise _unwritable("tag", tag)
    if not attempt(empty, "a", "a", [], new.context):
        raise _unwritable("context", new.context)
    if not new.category and not attempt(empty, "", new.content, tags, new.context):
        raise mismatch(f"the content {shown(new.content)} must be quoted, which needs a category")
    raise _no_place("observation")


def add_relation(document: Document, new: NewRelation) -> Document:
    """Add a relation as a list item. Raises if it cannot be written to read back the same."""
    if not new.target:
        raise invalid("target", "is empty")
    if new.context and not new.type:
        raise invalid("type", "is empty, and only a typed relation has a context")

    def attempt(document: Document, verb: str, target: str, context: str) -> Document | None:
        def is_right(r: Relation) -> bool:
            name, _, heading = unicodedata.normalize("NFC", target).partition("#")
            names = (name.rstrip(), heading.lstrip()) if heading else (_nfc(target), "")
            has_more = r.label or r.subject or r.attributes or r.tags
            is_typed = not verb or (r.type == verb and not r.inferred)
            is_same = (_nfc(r.target), _nfc(r.heading), r.context) == (*names, context)
            return is_typed and is_same and not has_more

        tail = f"[[{target}]]" + (f" ({context})" if context else "")
        labels = [f"{verb} ", f'"{verb}" ', f"'{verb}' "] if verb else [""]
        items = [] if UNSAFE.search(f"{verb} {tail}") else [label + tail for label in labels]
        return _add(document, items, _wikilinks, is_right, [])

    if edited := attempt(document, new.type, new.target, new.context):
        return edited
    empty = document.with_data(b"")
    if not attempt(empty, new.type, "a", ""):
        raise _unwritable("verb", new.type)
    if not attempt(empty, "a", new.target, ""):
        raise _unwritable("target", new.target)
    if not attempt(empty, "a", "a", new.context):
        raise _unwritable("context", new.context)
    raise _no_place("relation")


def _nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _wikilinks(parsed: ParsedNote) -> list[Relation]:
    return [r for r in parsed.relations if r.form == LinkForm.LINK_FORM_WIKILINK]


def _unwritable(part: str, text: str) -> Exception:
    return mismatch(f"the {part} {shown(text)} cannot be written so that it reads back the same")


def _no_place(what: str) -> Exception:
    return mismatch(
        f"the {what} would not be read as given, or would change what else the note says: "
        "look for an unclosed code fence or comment"
    )


def _add(
    document: Document,
    items: Sequence[str],
    kind: Callable[[ParsedNote], Sequence[S]],
    is_right: Callable[[S], bool],
    tags: Sequence[str],
) -> Document | None:
    """Insert the first of `items` that adds the statement and nothing else, or return None."""
    before, kept = meaning.said(document), reserved.summary(document)
    parsed: ParsedNote = document.parsed
    all_tags = {*parsed.inline_tags, *tags}

    def adds_it(after: Document) -> bool:
        now = meaning.said(after)
        added = now - before
        return (
            now.total() == before.total() + 1
            and added.total() == 1
            and any(is_right(s) and meaning.meaning(s) in added for s in kind(after.parsed))
            and set(after.parsed.inline_tags) == all_tags
            and len(after.parsed.warnings) <= len(parsed.warnings)
            and after.parsed.frontmatter == parsed.frontmatter
            and reserved.summary(after) == kept
        )

    splices = (s for item in items for s in _placings(document, item, kind(parsed)))
    return meaning.first(map(document.after, splices), adds_it)


def _placings(document: Document, item: str, peers: Sequence[S]) -> Iterator[Splice]:
    """Yield insertions: under the last top-level item of its kind, then above any trailer."""
    units = document.units
    for peer in reversed({peer.line: peer for peer in peers}.values()):
        start, end = document.range(peer.span)
        line = document.line_start(start)
        # A link in an observation or a task does not make its item a relation.
        is_peer = isinstance(peer, Observation) or not _BRACKETED.match(units, line)
        if is_peer and (bullet := _BULLET.match(units, line)):
            nested = _NESTED.match(units, document.line_stop(end))
            at = document.next_line(nested.end() if nested else end)
            yield from prose.spacings(document, at, at, f"{bullet[0]} {item}")
            break
    end = prose.end_above(document, reserved.ARCHIVE, reserved.SETTINGS, reserved.TIMELINE)
    in_list = _BULLET.match(units, document.line_start(len(units[:end].rstrip("\r\n"))))
    yield from prose.spacings(document, end, end, f"- {item}", blank_above=not in_list)
