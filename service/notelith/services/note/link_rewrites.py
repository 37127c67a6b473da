"""Rewriting links so that each still points to the same note after notes move.

Only the kernel knows what a name binds to. So the move is tried with each link's best name, every
link that it could affect is read back, and it is tried again with a longer name for each that went
astray. A link has only a few names to try, so the work is linear in the links.
"""

import posixpath
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from notelith import _native
from notelith.core.names import id_number
from notelith.engine.change import Broken, Change
from notelith.engine.view import note_bytes
from notelith.markdown import file_links, link_names, page_names
from notelith.markdown.document import LINE_END, Document, Splice, refusals_about
from notelith.markdown.file_links import FileLink, Relocation
from notelith.markdown.frontmatter import Setting, set_field
from notelith.markdown.link_names import Identity, Shift
from notelith.markdown.link_text import PATH_FORMS, Renamer
from notelith.store.tables import Source
from notelith.v1.graph_service_pb2 import NoteFilter
from notelith.v1.note_pb2 import Dialect, Node, Note, UnresolvedLink
from notelith.v1.parsed_note_pb2 import LinkForm, ParsedNote, Relation, Span

# About how many bytes are parsed in search of the names that break one note's syntax.
_SEARCH_BYTES = 8 << 20
_MIN_PARSES = 4


class Move(NamedTuple):
    """One note's names before and after a move."""

    old: Identity
    new: Identity
    # The frontmatter that gives the note its new names.
    settings: list[Setting]
    # Its other names that no move changes, such as the ids of its blocks.
    fixed_names: tuple[str, ...] = ()


class Outcome(NamedTuple):
    """The notes whose links a move rewrote, and the links that it broke."""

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
    # The new path for a wikilink's definition, if it needs one.
    defined: Splice | None = None


@dataclass(slots=True)
class _Linker:
    """A note that moves, or has a link that the move could affect."""

    note: Note
    parsed: ParsedNote
    links: dict[Hashable, _Link] = field(default_factory=dict)
    # Set once its bytes are needed.
    renamer: Renamer | None = None
    # Its links to files that need a new path, each with the change if that can be made.
    files: dict[FileLink, Splice | None] = field(default_factory=dict)


class _Astray(Exception):
    """Raised to roll back an attempt when some link has another name to try."""


def identity(note: Note) -> Identity:
    """The names by which a link can reach a note."""
    return Identity(note.path, note.title, note.permalink, tuple(note.aliases))


def _all_names(*identities: Identity) -> Iterator[str]:
    for path, title, permalink, aliases, file_names, page_name in identities:
        for whole in filter(None, (path, link_names.indexed_folder(path))):
            folders = whole.split("/")
            yield from ("/".join(folders[at:]) for at in range(len(folders)))
        yield from filter(None, (*file_names, page_name))
        # A link may leave out the project that a permalink starts with.
        yield from (title, permalink, permalink.partition("/")[2], *aliases)


def _ends(parsed: ParsedNote) -> Iterator[tuple[Hashable, _End]]:
    """Yield each relation's target and subject, with a key that survives renaming.

    Frontmatter names are counted per key, since a note's type decides which values are links.
    """
    counts = Counter[Hashable]()
    for r in sorted(parsed.relations, key=lambda r: r.span.start):
        # Logseq's `#tag` becomes the wikilink `#[[two words]]`.
        group: Hashable = (
            LinkForm.LINK_FORM_WIKILINK if r.form == LinkForm.LINK_FORM_TAG else r.form
        )
        if r.form == LinkForm.LINK_FORM_FRONTMATTER_NAME:
            entries = (e for e in parsed.frontmatter if e.span.start <= r.span.start <= e.span.end)
            group = next((entry.key for entry in entries), "")
        counts[group] += 1
        yield (group, counts[group], "target"), _End(r, r.target, r.target_span, r.target_note)
        if r.subject:
            subject = _End(r, r.subject, r.subject_span, r.subject_note)
            yield (group, counts[group], "subject"), subject


def _has_definition(end: _End) -> bool:
    return bool(end.relation.defined_path) and end.span == end.relation.target_span


def _outline(parsed: ParsedNote) -> tuple[int, ...]:
    """Counts of the note's elements, which change only if a new name has broken its syntax."""
    links = sum(r.form != LinkForm.LINK_FORM_FRONTMATTER_NAME for r in parsed.relations)
    if any(r.optional and r.form not in PATH_FORMS for r in parsed.relations):
        # Its tags are links, which a new name may merge or put in brackets.
        return links, sum(bool(o.category) for o in parsed.observations), len(parsed.headings)
    return links, len(parsed.observations), len(parsed.headings), len(parsed.inline_tags)


def _culprits(renamer: Renamer, splices: Mapping[int, Splice], urls: set[int]) -> set[int]:
    """The starts of the splices that break the note's syntax, found by bisection.

    `urls` are the starts of those that are escaped. They are tried first, as one group.
    """
    document = renamer.document
    outline = _outline(document.parsed)
    parses = max(_SEARCH_BYTES // (len(document.data) + 1024), _MIN_PARSES)
    groups = [[at for at in splices if (at in urls) == is_url] for is_url in (False, True)]
    accepted: list[Splice] = []
    culprits: set[int] = set()
    while groups:
        group = groups.pop()
        tried = [*accepted, *(splices[at] for at in group)]
        parses -= 1
        if parses >= 0 and _outline(document.with_data(renamer.spliced(tried)).parsed) == outline:
            accepted = tried
        elif parses > 0 and len(group) > 1:
            groups += [group[len(group) // 2 :], group[: len(group) // 2]]
        else:
            culprits.update(group)
    return culprits


class Relinking:
    """Moves notes within one change, and rewrites the links that the move affects."""

    def __init__(
        self,
        change: Change,
        source: Source,
        moves: Mapping[int, Move],
        *,
        edit_moved: bool,
        edit_others: bool,
        folder: tuple[str, str] | None = None,
        takes_attachments: bool = False,
        successors: Mapping[int, int] | None = None,
    ) -> None:
        """Plan the move.

        `folder` is the old and new name of a folder that moves whole, each ending in `/`. With
        `takes_attachments`, the files in it that are not notes move too. A note in `successors`
        is deleted instead of moved, and its links go to the note that takes its place.
        """
        self._successors = successors or {}
        self._change = change
        self._source = source
        self._rules = change.rules(source)
        self._moves = moves
        self._relocation = Relocation(
            {move.old.path: move.new.path for move in moves.values()},
            folder,
            takes_attachments,
            lambda path: change.graph.id_at(source.name, path) is not None,
            cache(self._has_folder),
            urls_are_names=source.dialect == Dialect.DIALECT_OBSIDIAN,
        )
        self._identities: dict[int, Identity] = {}
        self._linkers: dict[int, _Linker] = {}
        self._by_source: dict[str, list[int]] = {}
        names = {name for move in moves.values() for name in _all_names(move.old, move.new)}
        names.update(name for move in moves.values() for name in move.fixed_names)
        ids = {*moves, *change.graph.linkers(source.name, [*names])}
        if folder and takes_attachments:
            ids.update(self._notes_naming(folder[0]))
        notes = {id: change.note(id) for id in sorted(ids - self._successors.keys())}
        for id, note in notes.items():
            self._by_source.setdefault(note.source, []).append(id)
        for id, parsed in self._read():
            note = notes[id]
            is_open = edit_others and note.source == source.name and not note.locked
            self._linkers[id] = linker = _Linker(note, parsed)
            may_edit = edit_moved if id in moves else is_open
            self._plan(id, linker, may_edit=may_edit)
            if (may_edit and id in moves) or (takes_attachments and note.source == source.name):
                self._plan_files(id, linker, may_edit=may_edit)

    def run(self) -> Outcome:
        """Apply the move, retrying until every link binds correctly or has no name left to try."""
        while True:
            with suppress(_Astray), self._change.attempt():
                return self._try()

    def _has_folder(self, folder: str) -> bool:
        wanted = NoteFilter(folder=folder).SerializeToString()
        return bool(self._change.graph.ids([(self._source.name, ())], wanted, limit=1))

    def _notes_naming(self, folder: str) -> Iterator[int]:
        """Yield the notes whose raw text mentions the folder, as no index holds images or HTML."""
        mentions = file_links.mentions(folder)
        for id in self._change.ids(self._source.name):
            self._change.call.check_deadline()
            if id not in self._moves and mentions(self._change.note(id, content=True).content):
                yield id

    def _read(self) -> Iterator[tuple[int, ParsedNote]]:
        for name, ids in self._by_source.items():
            yield from zip(ids, self._change.parsed(self._change.source(name), ids), strict=True)

    def _renamer(self, id: int, linker: _Linker) -> Renamer:
        if linker.renamer is None:
            data = note_bytes(self._change.note(id, content=True))
            path, time = linker.note.path, self._change.time
            dialect = self._source.dialect
            document = Document(self._rules, path, data, time, linker.parsed, dialect=dialect)
            linker.renamer = Renamer(document)
        return linker.renamer

    def _plan(self, id: int, linker: _Linker, *, may_edit: bool) -> None:
        move = self._moves.get(id)
        old_folder = posixpath.dirname(linker.note.path)
        new_folder = posixpath.dirname(move.new.path) if move else old_folder
        for key, end in _ends(linker.parsed):
            to = id_number(end.note.id)
            if to is None:
                continue
            linker.links[key] = link = _Link(end, [])
            r, source = end.relation, self._source
            # A subject that is not a wikilink has no span, and an id has no other spelling.
            is_writable = end.span.end and r.form != LinkForm.LINK_FORM_ID
            if not (may_edit and is_writable and end.note.source == source.name):
                continue
            shift = Shift(source.name, *self._names(to), old_folder, new_folder, source.dialect)
            link.names = link_names.names_to_try(end.name, shift, is_path=r.form in PATH_FORMS)
            if _has_definition(end):
                path = link_names.defined_path(r.defined_path, shift)
                if path != r.defined_path:
                    renamer = self._renamer(id, linker)
                    start, stop = renamer.document.range(r.defined_span)
                    link.defined = renamer.splice(LinkForm.LINK_FORM_MARKDOWN, start, stop, path)

    def _plan_files(self, id: int, linker: _Linker, *, may_edit: bool) -> None:
        """Keep its paths pointing at the same attachments and unwritten notes."""
        move, renamer = self._moves.get(id), self._renamer(id, linker)
        old_folder = posixpath.dirname(linker.note.path)
        new_folder = posixpath.dirname(move.new.path) if move else old_folder
        for link in file_links.find(renamer.document):
            if not (move or link.is_attachment):
                continue
            path = file_links.new_path(link, old_folder, new_folder, self._relocation)
            if path != link.path:
                linker.files[link] = file_links.respelt(renamer, link, path) if may_edit else None

    def _names(self, id: int) -> tuple[Identity, Identity]:
        if move := self._moves.get(id):
            return move.old, move.new
        if id not in self._identities:
            self._identities[id] = identity(self._change.note(id))
        return self._identities[id], self._identities[id]

    def _splices(self, id: int, linker: _Linker) -> dict[int, Splice]:
        """The note's splices by start position, which links may share by a definition or alias."""
        splices = {link.start: splice for link, splice in linker.files.items() if splice}
        for link in linker.links.values():
            if link.defined:
                splices[link.defined.start] = link.defined
            splices |= self._renamings(id, linker, link)
        return splices

    def _renamings(self, id: int, linker: _Linker, link: _Link) -> dict[int, Splice]:
        """The splices for the first of a link's names that it can hold, by start position."""
        while link.names and link.names[0] != link.end.name:
            renamer, r, name = self._renamer(id, linker), link.end.relation, link.names[0]
            start, end = renamer.document.range(link.end.span)
            if r.form == LinkForm.LINK_FORM_TAG:
                made = renamer.tag_splice(r, name)
            else:
                made = renamer.splice(r.form, start, end, name)
            if made:
                label = renamer.label_splice(r, name) if _has_definition(link.end) else None
                return {start: made} | ({label.start: label} if label else {})
            del link.names[0]
        return {}

    def _drop_culprits(self, id: int, linker: _Linker) -> bool:
        """Give up the names that break the note's syntax, and say whether there were any."""
        renamer = self._renamer(id, linker)
        links = [(renamer.document.range(k.end.span)[0], k) for k in linker.links.values()]
        urls = {at for at, link in links if link.end.relation.form in PATH_FORMS}
        urls |= {link.start for link in linker.files if link.form == LinkForm.LINK_FORM_MARKDOWN}
        culprits = _culprits(renamer, self._splices(id, linker), urls)
        for _, link in links:
            if not culprits.isdisjoint(self._renamings(id, linker, link)):
                del link.names[:1]
            if link.defined and link.defined.start in culprits:
                link.defined = None
        linker.files.update({link: None for link in linker.files if link.start in culprits})
        return bool(culprits)

    def _draft(self, id: int, linker: _Linker) -> _native.Draft | None:
        move, splices = self._moves.get(id), self._splices(id, linker)
        if not (move or splices):
            return None
        renamer = self._renamer(id, linker)
        document = renamer.document
        with refusals_about(document.path):
            data = renamer.spliced(splices.values())
            if move and move.settings:
                edited = document.with_data(data) if splices else document
                for setting in move.settings:
                    edited = set_field(edited, setting)
                data = edited.data
            if move and move.new.page_name != move.old.page_name:
                data = page_names.rename(document.with_data(data), move.new.page_name).data
        # The same bytes keep their write time, from which `yesterday` is counted.
        version = self._change.snapshot.version(id) if data == document.data else None
        time = version.written if version else self._change.time
        return self._rules.draft(move.new.path if move else document.path, data, time)

    def _try(self) -> Outcome:
        drafts = ((id, self._draft(id, linker)) for id, linker in self._linkers.items())
        puts = [(id, draft) for id, draft in drafts if draft]
        unresolved = self._change.apply(puts, [*self._successors])
        broken: list[UnresolvedLink] = []
        has_more_names = False
        for id, parsed in self._read():
            linker, ends = self._linkers[id], dict(_ends(parsed))
            is_whole = _outline(parsed) == _outline(linker.parsed)
            if not is_whole and self._drop_culprits(id, linker):
                has_more_names = True
                continue
            broken += self._stranded(id, linker)
            for key, link in linker.links.items():
                now = ends.get(key)
                is_renamed = bool(link.names) and link.names[0] != link.end.name
                if now and self._is_same(link.end, now) and (is_whole or not is_renamed):
                    continue
                if link.names and (is_whole or is_renamed):
                    del link.names[0]
                    has_more_names = True
                broken.append(self._described(id, linker, now or link.end, now is not None))
        if has_more_names:
            raise _Astray
        _add_candidates(broken, unresolved)
        return Outcome([id for id, _ in puts if id not in self._moves], broken)

    def _is_same(self, before: _End, now: _End) -> bool:
        id = id_number(before.note.id) or 0
        return id_number(now.note.id) == self._successors.get(id, id)

    def _stranded(self, id: int, linker: _Linker) -> Iterator[UnresolvedLink]:
        """Its links to attachments that needed a new path, and did not get one."""
        note, move = linker.note, self._moves.get(id)
        links = [link for link, splice in linker.files.items() if link.is_attachment and not splice]
        line, done = 1, 0
        for link in sorted(links, key=lambda link: link.start):
            units = self._renamer(id, linker).document.units
            line, done = line + len(LINE_END.findall(units, done, link.start)), link.start
            path = move.new.path if move else note.path
            yield UnresolvedLink(
                id=note.id, source=note.source, path=path, line=line, target=link.path
            )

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
