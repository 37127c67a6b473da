"""Keeping links to a heading right when its note is merged into one that has the same heading."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count

from notelith.markdown import link_names
from notelith.markdown.document import Document, Splice
from notelith.services.note.rewrites import Rewriter
from notelith.services.note.writes import number_of
from notelith.v1.note_pb2 import Note
from notelith.v1.parsed_note_pb2 import Heading, LinkForm, Relation

_NAMED_LINKS = 5
_WIKILINKS = (LinkForm.LINK_FORM_WIKILINK, LinkForm.LINK_FORM_EMBED)


def _key(heading: str) -> str:
    """The form in which a heading and an anchor for it are equal."""
    return re.sub(r"%20|[\W_]", "", heading.casefold())


def set_apart(rewriter: Rewriter, added: Note, kept: Document) -> None:
    """Rename the linked headings of `added` that `kept` also has, and the links to them.

    A link that cannot follow is named in a notice.
    """
    change, added_id = rewriter.change, number_of(added)
    own = {_key(h.text): h for h in reversed(rewriter.document(added_id).parsed.headings)}
    theirs = {_key(heading.text) for heading in kept.parsed.headings}
    if not (shared := own.keys() & theirs):
        return
    title = re.sub(r"[^\w .,'-]", "", added.title).strip() or "merged"
    tried = (f"{title} {number}".removesuffix(" 1") for number in count(1))
    taken = theirs | own.keys()
    label = next(each for each in tried if not any(key + _key(each) in taken for key in shared))
    splices, left = defaultdict[int, set[Splice]](set), list[str]()
    for id, link in _links_to(rewriter, added):
        if (key := _key(link.heading)) not in shared:
            continue
        note, document = change.note(id), rewriter.document(id)
        is_open = note.source == added.source and (rewriter.ignore_lock or not note.locked)
        if is_open and (end := _end_of_anchor(document, link)):
            splices[id].add(Splice(end, end, f" ({label})"))
            end = _end_of_heading(rewriter.document(added_id), own[key])
            splices[added_id].add(Splice(end, end, f" ({label})"))
        else:
            left.append(f"{note.path}:{link.line}")
    for id, some in splices.items():
        rewriter.edit([id], lambda document, some=some: document.after(*some))  # type: ignore[misc]
    if left:
        places = ", ".join(left[:_NAMED_LINKS]) + ", …" * (len(left) > _NAMED_LINKS)
        rewriter.notices.append(
            f"both notes have a heading, and these links now reach that of {kept.path}: {places}"
        )


def _links_to(rewriter: Rewriter, note: Note) -> Iterator[tuple[int, Relation]]:
    """Each link to a heading of the note, with the id of the note that holds it."""
    change, own_id = rewriter.change, number_of(note)
    names = [note.path, link_names.stem(note.path), note.title, note.permalink, *note.aliases]
    for id in sorted({own_id, *change.graph.linkers(note.source, names)}):
        (parsed,) = change.parsed(change.source(change.graph.source_of(id) or ""), [id])
        for link in parsed.relations:
            is_to_note = link.target_note.id == note.id if link.target else id == own_id
            if link.heading and is_to_note:
                yield id, link


def _end_of_anchor(document: Document, link: Relation) -> int:
    """Where a wikilink's `#heading` ends, or zero for any other link."""
    anchor = document.units_of(f"#{link.heading}")
    at = document.units.find(anchor, *document.range(link.span))
    return at + len(anchor) if at >= 0 and link.form in _WIKILINKS else 0


def _end_of_heading(document: Document, heading: Heading) -> int:
    """Where a heading's text ends, before any closing marks or underline."""
    start = document.range(heading.span)[0]
    line = document.units[start : document.line_stop(start)]
    return start + len(re.sub(r"(?: +#+)? *\Z", "", line))
