"""Merging one note into another."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from notelith.core.errors import invalid
from notelith.core.names import id_number
from notelith.engine.change import Change
from notelith.lookup import refs
from notelith.markdown import link_names, mergers, page_names
from notelith.markdown.document import Document, refusals_about
from notelith.markdown.link_names import Identity
from notelith.services.note import merged_headings
from notelith.services.note.link_rewrites import Move, Relinking, identity
from notelith.services.note.moves import PAGE_DIALECTS
from notelith.services.note.rewrites import Rewriter
from notelith.services.note.writes import check_etag, check_unlocked, number_of
from notelith.v1.note_pb2 import Note, UnresolvedLink
from notelith.v1.note_service_pb2 import MergeNotesRequest, MergeNotesResponse


class _Rehearsed(Exception):
    """Raised to roll back a move that was made only to read its result."""


def merge_notes(change: Change, request: MergeNotesRequest) -> MergeNotesResponse:
    """Add a note to another, point the links to it there, and delete it."""
    added, kept = _notes(change, request)
    added_id, kept_id = number_of(added), number_of(kept)
    source = change.source(kept.source)
    rewriter = Rewriter(change, source, ignore_lock=request.ignore_lock)
    merged_headings.set_apart(rewriter, added, rewriter.document(kept_id))
    if source.dialect in PAGE_DIALECTS:
        # A page keeps its aliases in its text, which a move's settings do not reach.
        theirs = _new_names(added.aliases, kept)
        rewriter.edit([kept_id], lambda document: mergers.with_aliases(document, theirs))
        kept = change.note(kept_id)
    added_text, kept_text = rewriter.document(added_id), rewriter.document(kept_id)
    old, before = _identity(rewriter, added, added_text), _identity(rewriter, kept, kept_text)
    parsed = added_text.parsed
    fixed_names = tuple(filter(None, (*parsed.names, parsed.top_heading)))
    rebased = _as_if_at(rewriter, added_id, kept_id, Move(old, old._replace(path=kept.path), []))

    # With the aliases in place first, the links that use them stay as they are written.
    aliases = [] if source.dialect in PAGE_DIALECTS else _new_names(added.aliases, kept)
    after = before._replace(aliases=(*before.aliases, *aliases))
    settings = [mergers.aliases_setting(kept_text, aliases)] if aliases else []
    moves = {added_id: Move(old, after, [], fixed_names), kept_id: Move(before, after, settings)}
    outcome = Relinking(
        change, source, moves, edit_moved=True, edit_others=True, successors={added_id: kept_id}
    ).run()

    names = [old.page_name, added.title, *added.aliases]
    names += [] if source.dialect in PAGE_DIALECTS else [link_names.stem(added.path)]
    names += [] if parsed.permalink_generated else [added.permalink]
    with refusals_about(kept.path):
        merger = mergers.merged(rewriter.document(kept_id), rebased, old.page_name or added.title)
        document = mergers.with_aliases(merger.document, _new_names(names, change.note(kept_id)))
    change.apply([(kept_id, change.draft(source, kept.path, document.data))])
    if merger.clashes:
        keys = ", ".join(f"`{key}`" for key in merger.clashes)
        rewriter.notices.append(
            f"the notes differ in {keys}: {kept.path} keeps its own, with the other's as text"
        )
    return MergeNotesResponse(
        note=change.note(kept_id),
        rewrite=rewriter.report(skip_failures=False, with_diff=request.validate_only),
        broken_links=_still_broken(change, outcome.broken, kept),
    )


def _notes(change: Change, request: MergeNotesRequest) -> tuple[Note, Note]:
    source = change.source(request.source).name
    added = change.note(refs.find_whole(change, source, request.ref))
    kept = change.note(refs.find_whole(change, source, request.into_ref))
    if added.id == kept.id:
        raise invalid("into_ref", f"names the same note, {kept.path}")
    if (added.source, added.lane) != (kept.source, kept.lane):
        # Its text would reach readers who could not see it before.
        raise invalid("into_ref", f"names {kept.path}, which is in another source or lane")
    for note, etag in ((added, request.etag), (kept, request.into_etag)):
        if (version := change.snapshot.version(number_of(note))) and version.shared:
            problem = f"names {note.path}, an entity of the memory: `memory merge` merges those"
            raise invalid("ref" if note is added else "into_ref", problem)
        check_etag(note.path, note, etag)
        check_unlocked(note, request.ignore_lock)
    return added, kept


def _identity(rewriter: Rewriter, note: Note, document: Document) -> Identity:
    if rewriter.source.dialect not in PAGE_DIALECTS:
        return identity(note)
    file_names = page_names.of_file(rewriter.change.rules(rewriter.source), note.path)
    return identity(note)._replace(file_names=file_names, page_name=page_names.of_text(document))


def _as_if_at(rewriter: Rewriter, id: int, rival: int, move: Move) -> Document:
    """A note with its links and attachments' paths as they must be written at `rival`'s path."""
    change = rewriter.change
    with suppress(_Rehearsed), change.attempt():
        change.apply(deletes=[rival])
        Relinking(change, rewriter.source, {id: move}, edit_moved=True, edit_others=False).run()
        document = rewriter.document(id)
        raise _Rehearsed
    return document


def _new_names(names: Iterable[str], note: Note) -> list[str]:
    known = {n.casefold() for n in (note.title, link_names.stem(note.path), *note.aliases, "")}
    return [*{n.casefold(): n for n in names if n.casefold() not in known}.values()]


def _still_broken(
    change: Change, links: Iterable[UnresolvedLink], kept: Note
) -> Iterator[UnresolvedLink]:
    """Leave out the links that could not be rewritten, but reach the note by its new aliases."""
    for link in links:
        (parsed,) = change.parsed(change.source(link.source), [id_number(link.id) or 0])
        same = (each for each in parsed.relations if each.target == link.target)
        if not any(each.target_note.id == kept.id for each in same):
            yield link
