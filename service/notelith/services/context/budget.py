"""Sharing a token budget among ranked notes."""

import math

from notelith.engine.view import View
from notelith.services.context import prompt, token_count
from notelith.services.context.neighbours import around, edges_from
from notelith.services.context.passages import NoteText
from notelith.services.context.starts import Candidate
from notelith.services.graph.walks import Verbs
from notelith.v1.context_service_pb2 import ContextNote

_EDGES_PER_NOTE = 4
# A note is taken only if there is room for this much of its text, or for all of it.
_LEAST_TEXT_TOKENS = 80
_LEAST_STEP_TOKENS = 12
# Against the best hit's.
_GOOD_SCORE = 0.5
# Once this much has been read, further notes are only named.
_READ_BYTES = 32 << 20
_SHORTENED_TOKENS = token_count.count(prompt.SHORTENED)


def pack(
    view: View, ranked: list[Candidate], verbs: Verbs, home: str, budget: int
) -> tuple[list[ContextNote], str]:
    """Fit the best of `ranked` into `budget` tokens. Returns those notes and their Markdown."""
    notes: list[ContextNote] = []
    headings: list[str] = []
    texts: list[NoteText] = []
    ranks: dict[str, int] = {}
    room, unread = budget, _READ_BYTES
    for candidate in ranked:
        note = _describe(view, candidate, ranked[: len(notes)], verbs)
        ranks[note.id] = len(notes) + 1
        heading = prompt.heading(note, ranks, home)
        left = room - token_count.count(heading) - _SHORTENED_TOKENS
        text = _read(view, candidate) if left >= 0 and unread >= 0 else None
        if text:
            left -= _show(note, text, _first_share(text, candidate, left, is_best=not notes))
            unread -= text.size
        if left < 0:
            break
        room = left
        notes.append(note)
        headings.append(heading)
        texts += [text] if text else []
    _fill(list(zip(notes, texts, strict=False)), room)
    return notes, "".join(h + prompt.text(n) for h, n in zip(headings, notes, strict=True))


def _first_share(text: NoteText, candidate: Candidate, left: int, *, is_best: bool) -> int:
    """The tokens that a note gets before those after it get any.

    A good hit has its answering section whole, if that leaves something for the others.
    """
    # The best note is taken with as much as there is room for.
    least = min(left, _LEAST_TEXT_TOKENS) if is_best else _LEAST_TEXT_TOKENS
    if not candidate.line or candidate.score < _GOOD_SCORE:
        return least
    most = left if is_best else left // 2
    cost = text.answer_tokens(most)
    return max(least, cost if cost <= most else most // 2 * is_best)


def _describe(
    view: View, candidate: Candidate, above: list[Candidate], verbs: Verbs
) -> ContextNote:
    note = view.note(candidate.id)
    linked = set(around(view, candidate.id, (verbs[1], verbs[0])))
    others = [each.id for each in above if each.id in linked]
    others.sort(key=lambda id: id not in candidate.parents)
    return ContextNote(
        id=note.id,
        source=note.source,
        path=note.path,
        title=note.title,
        type=note.type,
        depth=candidate.depth,
        score=candidate.score,
        update_time=note.update_time,
        edges=edges_from(view, others, candidate.id, verbs, _EDGES_PER_NOTE),
        shortened=True,
    )


def _read(view: View, candidate: Candidate) -> NoteText:
    note = view.note(candidate.id, content=True)
    (parsed,) = view.parsed(view.source(note.source), [candidate.id])
    return NoteText(note, parsed, candidate)


def _fill(pairs: list[tuple[ContextNote, NoteText]], room: int) -> None:
    """Shortened notes share the room by score, and what they leave goes to the best of them."""
    wanting = [(note, text) for note, text in pairs if note.shortened]
    for at, (note, text) in enumerate(wanting):
        weight = math.fsum(each.score for each, _ in wanting[at:])
        room -= _lengthen(note, text, min(int(room * note.score / weight), room))
    for note, text in wanting:
        if note.shortened:
            room -= _lengthen(note, text, room)


def _lengthen(note: ContextNote, text: NoteText, more: int) -> int:
    """Extend a note's text by up to `more` tokens, and return how many were used."""
    if more < _LEAST_STEP_TOKENS:
        return 0
    cost = _cost(note)
    return _show(note, text, cost + more) - cost


def _show(note: ContextNote, text: NoteText, allowance: int) -> int:
    choice = text.choose(allowance)
    del note.passages[:], note.observations[:]
    note.passages.extend(choice.passages)
    note.observations.extend(choice.observations)
    note.shortened = choice.shortened
    return _cost(note)


def _cost(note: ContextNote) -> int:
    """The tokens in a note's text. The "shortened" mark is counted with the heading instead."""
    return token_count.count(prompt.text(note)) - _SHORTENED_TOKENS * note.shortened
