"""Keeping every link on its note while notes move.

Only the kernel knows what a name binds to. So the move is tried with each link's best name, every
link that it could affect is read back, and it is tried again with a longer name for each that went
astray. A link has only a few names to try, so the work is linear in the links.
"""

import posixpath
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from notelith import _native
from notelith.engine.change import Broken, Change
from notelith.engine.view import note_bytes
from notelith.markdown import link_names
from notelith.markdown.document import Document, Splice, refusals_about
from notelith.markdown.frontmatter import Setting, set_field
from notelith.markdown.link_names import Identity, Shift
from notelith.markdown.link_text import Renamer, images
from notelith.model.names import id_number
from notelith.store.tables import Source
from notelith.v1.note_pb2 import Node, Note, UnresolvedLink
from notelith.v1.parsed_note_pb2 import LinkForm, ParsedNote, Relation, Span


class Move(NamedTuple):
    old: Identity
    new: Identity
    # The frontmatter that gives the note its new names.
    settings: list[Setting]


class Outcome(NamedTuple):
    # The notes, other than those moved, whose bytes changed.
    rewritten: list[int]
    broken: list[UnresolvedLink]


class _End(NamedTuple):
    """A relation's target or subject."""

    relation: Relation
    name: str
    span: Span
    note: Node


@dataclass(slots=True)
class _Link:
    end: _End
    # The names left to try. With none, the link stays as it was written.
    names: list[str]


@dataclass(slots=True)
class _Linker:
    """A note that moves, or has a link that the move could affect."""

    note: Note
    parsed: ParsedNote
    links: dict[Hashable, _Link] = field(default_factory=dict)
    # Set once its bytes are needed.
    renamer: Renamer | None = None
    # Changes to its relative links to files, which nothing here can check.
    rebased: list[Splice] = field(default_factory=list)


class _Astray(Exception):
    """Undoes a try after which some link has a better name."""


def identity(note: Note) -> Identity:
    return Identity(note.path, note.title, note.permalink, tuple(note.aliases))


def _all_names(*identities: Identity) -> Iterator[str]:
    for path, title, permalink, aliases in identities:
        folders = path.split("/")
        yield from ("/".join(folders[at:]) for at in range(len(folders)))
        # A link may leave out the project that a permalink starts with.
        yield from (title, permalink, permalink.partition("/")[2], *aliases)


def _ends(parsed: ParsedNote) -> Iterator[tuple[Hashable, _End]]:
    """Each with a key that outlasts a change of names. A note's type decides which values link."""
    counts = Counter[Hashable]()
    for r in parsed.relations:
        group: Hashable = r.form
        if r.form == LinkForm.LINK_FORM_FRONTMATTER_NAME:
            entries = (e for e in parsed.frontmatter if e.span.start <= r.span.start <= e.span.end)
            group = next((entry.key for entry in entries), "")
        counts[group] += 1
        yield (group, counts[group], "target"), _End(r, r.target, r.target_span, r.target_note)
        if r.subject:
            subject = _End(r, r.subject, r.subject_span, r.subject_note)
            yield (group, counts[group], "subject"), subject


def _outline(parsed: ParsedNote) -> tuple[int, ...]:
    """What stays the same unless a name has broken the syntax around it."""
    links = sum(r.form != LinkForm.LINK_FORM_FRONTMATTER_NAME for r in parsed.relations)
    return links, len(parsed.observations), len(parsed.headings), len(parsed.inline_tags)


class Relinking:
    def __init__(
        self,
        change: Change,
        source: Source,
        moves: Mapping[int, Move],
        *,
        edit_moved: bool,
        edit_others: bool,
        folder: tuple[str, str] | None = None,
    ) -> None:
        """`folder` is the old and new name of a folder that moves whole, each ending in `/`."""
        self._change = change
        self._source = source
        self._rules = change.rules(source)
        self._moves = moves
        self._folder = folder
        self._identities: dict[int, Identity] = {}
        self._linkers: dict[int, _Linker] = {}
        self._by_source: dict[str, list[int]] = {}
        names = {name for move in moves.values() for name in _all_names(move.old, move.new)}
        ids = {*moves, *change.graph.linkers(source.name, [*names])}
        notes = {id: change.note(id) for id in sorted(ids)}
        for id, note in notes.items():
            self._by_source.setdefault(note.source, []).append(id)
        for id, parsed in self._read():
            note = notes[id]
            is_open = edit_others and note.source == source.name and not note.locked
            self._linkers[id] = linker = _Linker(note, parsed)
            self._plan(id, linker, may_edit=edit_moved if id in moves else is_open)

    def run(self) -> Outcome:
        while True:
            with suppress(_Astray), self._change.attempt():
                return self._try()

    def _read(self) -> Iterator[tuple[int, ParsedNote]]:
        for name, ids in self._by_source.items():
            yield from zip(ids, self._change.parsed(self._change.source(name), ids), strict=True)

    def _renamer(self, id: int, linker: _Linker) -> Renamer:
        if linker.renamer is None:
            data = note_bytes(self._change.note(id, content=True))
            path, time = linker.note.path, self._change.time
            linker.renamer = Renamer(Document(self._rules, path, data, time, linker.parsed))
        return linker.renamer

    def _plan(self, id: int, linker: _Linker, *, may_edit: bool) -> None:
        move = self._moves.get(id)
        old_folder = posixpath.dirname(linker.note.path)
        new_folder = posixpath.dirname(move.new.path) if move else old_folder
        for key, end in _ends(linker.parsed):
            to = id_number(end.note.id)
            if to is None:
                continue
            names = []
            # A subject that is not a wikilink has no span.
            if may_edit and end.span.end and end.note.source == self._source.name:
                shift = Shift(self._source.name, *self._names(to), old_folder, new_folder)
                is_path = end.relation.form == LinkForm.LINK_FORM_MARKDOWN
                names = link_names.names_to_try(end.name, shift, is_path=is_path)
            linker.links[key] = _Link(end, names)
        if may_edit and old_folder != new_folder:
            linker.rebased = list(self._rebased(self._renamer(id, linker), new_folder))

    def _names(self, id: int) -> tuple[Identity, Identity]:
        if move := self._moves.get(id):
            return move.old, move.new
        if id not in self._identities:
            self._identities[id] = identity(self._change.note(id))
        return self._identities[id], self._identities[id]

    def _rebased(self, renamer: Renamer, new_folder: str) -> Iterator[Splice]:
        """Keep `./` and `../` pointing at the same attachments, images and unwritten notes."""
        document = renamer.document
        unbound = [r for r in document.parsed.relations if not r.target_note.id]
        links = {r.target_span.start: r for r in (*unbound, *images(document))}
        for link in links.values():
            if not link_names.is_relative(link.target):
                continue
            path = link_names.joined(posixpath.dirname(document.path), link.target)
            if self._folder and path.startswith(self._folder[0]):
                path = self._folder[1] + path.removeprefix(self._folder[0])
            if path != link_names.joined(new_folder, link.target):
                name = link_names.relative(path, new_folder, dotted=True)
                if splice := renamer.splice(link.form, link.target_span, name):
                    yield splice

    def _splices(self, id: int, linker: _Linker) -> list[Splice]:
        # Relations share a span through a link definition, a subject or a YAML alias.
        splices = {splice.start: splice for splice in linker.rebased}
        for link in linker.links.values():
            while link.names and link.names[0] != link.end.name:
                renamer, end = self._renamer(id, linker), link.end
                if made := renamer.splice(end.relation.form, end.span, link.names[0]):
                    splices[made.start] = made
                    break
                del link.names[0]
        return list(splices.values())

    def _draft(self, id: int, linker: _Linker) -> _native.Draft | None:
        move, splices = self._moves.get(id), self._splices(id, linker)
        if not (move or splices):
            return None
        document = self._renamer(id, linker).document
        with refusals_about(document.path):
            data = document.spliced(splices)
            if move and move.settings:
                edited = document.with_data(data) if splices else document
                for setting in move.settings:
                    edited = set_field(edited, setting)
                data = edited.data
        # The same bytes keep their write time, from which `yesterday` is counted.
        version = self._change.snapshot.version(id) if data == document.data else None
        time = version.written if version else self._change.time
        return self._rules.draft(move.new.path if move else document.path, data, time)

    def _try(self) -> Outcome:
        drafts = ((id, self._draft(id, linker)) for id, linker in self._linkers.items())
        puts = [(id, draft) for id, draft in drafts if draft]
        unresolved = self._change.apply(puts)
        broken, has_more_names = [], False
        for id, parsed in self._read():
            linker, ends = self._linkers[id], dict(_ends(parsed))
            is_whole = _outline(parsed) == _outline(linker.parsed)
            if not is_whole and linker.rebased:
                linker.rebased, has_more_names = [], True
            for key, link in linker.links.items():
                now = ends.get(key)
                is_renamed = bool(link.names) and link.names[0] != link.end.name
                if now and now.note.id == link.end.note.id and (is_whole or not is_renamed):
                    continue
                if link.names and (is_whole or is_renamed):
                    del link.names[0]
                    has_more_names = True
                broken.append(self._described(id, linker, now or link.end, now is not None))
        if has_more_names:
            raise _Astray
        _add_candidates(broken, unresolved)
        return Outcome([id for id, _ in puts if id not in self._moves], broken)

    def _described(self, id: int, linker: _Linker, end: _End, is_link: bool) -> UnresolvedLink:
        note, move = linker.note, self._moves.get(id)
        captors = [end.note] if is_link and end.note.id else []
        return UnresolvedLink(
            id=note.id,
            source=note.source,
            path=move.new.path if move else note.path,
            line=end.relation.line,
            type=end.relation.type,
            target=end.name,
            candidates=captors,
            candidate_count=len(captors),
        )


def _add_candidates(broken: list[UnresolvedLink], unresolved: Broken) -> None:
    ties = {(link.id, link.target): link for link in unresolved.links if link.candidates}
    for link in broken:
        if not link.candidates and (tie := ties.get((link.id, link.target))):
            link.candidates.extend(tie.candidates)
            link.candidate_count = tie.candidate_count
