"""Erasing an event or a subject, with all that came from it.

What came from it may since have been edited or deleted, so this reads every version in the source
instead of following the edges of the present.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from notelith import _native
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import shown
from notelith.engine.change import Change
from notelith.engine.scripts import Script, ask
from notelith.lookup import refs
from notelith.services.memory import entities, episodes, layout, links, mentions, redaction
from notelith.services.memory.companions import Derivation
from notelith.services.memory.episodes import Episode
from notelith.services.memory.layout import Memory
from notelith.services.memory.name_patterns import name_pattern
from notelith.services.memory.statements import companion_of
from notelith.services.note.writes import number_of
from notelith.services.search.indexes import update_search_index
from notelith.v1 import memory_service_pb2 as api
from notelith.v1.search_service_pb2 import UpdateSearchIndexRequest, UpdateSearchIndexResponse

_LINK = re.compile(r"\[\[([^\[\]\n]+)\]\]")
_MOST_PATHS = 1_000


@dataclass(slots=True)
class _Trace:
    """The paths, link targets and mentions found in all versions of one note."""

    id: int
    type: str = ""
    paths: set[str] = field(default_factory=set)
    # What its versions link to, each as `_link_name` gives it. Only for memory's own notes.
    targets: set[str] = field(default_factory=set)
    # The subject's names that its versions hold, folded.
    mentions: set[str] = field(default_factory=set)
    keyword: bool = False

    @property
    def names(self) -> set[str]:
        return {_link_name(path.rpartition(".")[0]) for path in self.paths}


def _link_name(target: str) -> str:
    """A path without its extension. Each event spells an entity's in its own case."""
    bare = target.removesuffix(".md")
    return layout.fold(bare) if "/entities/" in bare else bare


class _Subject(NamedTuple):
    # Its notes, of which it may have none.
    ids: list[int]
    names: list[str]


class _Erasure:
    def __init__(self, change: Change, memory: Memory, name: re.Pattern[str] | None) -> None:
        self.change, self.memory = change, memory
        self.traces: dict[int, _Trace] = {}
        self.doomed: set[int] = set()
        # The subject's, if one is being forgotten.
        self.names: list[str] = []
        # Entities that go too if nothing else needs them.
        self.spare: set[int] = set()
        # Events that stay, and whose companions are purged and derived again.
        self.to_derive: set[int] = set()
        self.events: dict[str, Episode | None] = {}
        self._by_name: defaultdict[str, set[int]] = defaultdict(set)
        for version in change.snapshot.every_version():
            if version.source == memory.source.name and not version.deleted:
                trace = self.traces.setdefault(
                    version.id, _Trace(version.id, _native.snake(version.type))
                )
                trace.paths.add(version.path)
                self._by_name[_link_name(version.path)].add(version.id)
                is_own = trace.type in memory.ontology.own_types
                if name or is_own:
                    change.graph.spend(1)
                    text = _native.readable(change.snapshot.text(version))
                    if is_own and trace.type != memory.ontology.kinds["event"]:
                        trace.targets.update(map(_link_name, _LINK.findall(text)))
                    # An escape in a quoted string may hide the name, or the start of its word.
                    if name and ("\\" in text or name.search(layout.tidy(text))):
                        _add_mentions(trace, name, text, is_generated=is_own or version.shared)

    def of_type(self, *types: str) -> list[_Trace]:
        return [trace for trace in self.traces.values() if trace.type in types]

    def ids_of(self, event: str) -> set[int]:
        paths = self.memory.episode_path(event), self.memory.companion_path(event)
        return {trace.id for trace in self.at(paths)}

    def at(self, names: Iterable[str]) -> list[_Trace]:
        ids = (id for name in names for id in self._by_name.get(_link_name(name), ()))
        return [self.traces[id] for id in ids]

    def episode(self, trace: _Trace) -> Episode | None:
        """Load a trace's episode, or return None if it is deleted or unreadable."""
        with suppress(NotelithError):
            return episodes.load(self.memory, trace.id)
        return None

    def erase_event(self, event: str, remainder: Episode | None) -> None:
        self.doomed |= self.ids_of(event)
        self.events[event] = remainder

    def erase_episode(self, trace: _Trace) -> None:
        """Mark an episode and its companions to be purged whole."""
        self.doomed.add(trace.id)
        companions = (
            re.sub(r"/events/(.*)\.event$", r"/derived/\1.derived", n) for n in trace.names
        )
        self.doomed.update(each.id for each in self.at(companions))

    def linking_to(self, ids: Iterable[int], *types: str) -> list[_Trace]:
        names = {name for id in ids for name in self.traces[id].names}
        return [trace for trace in self.of_type(*types) if not names.isdisjoint(trace.targets)]

    def episodes_of(self, companions: Iterable[_Trace]) -> list[_Trace]:
        names = (name for trace in companions for name in trace.names)
        return self.at(re.sub(r"/derived/(.*)\.derived$", r"/events/\1.event", n) for n in names)


def _add_mentions(trace: _Trace, name: re.Pattern[str], text: str, *, is_generated: bool) -> None:
    words = mentions.words_of(text) if is_generated else mentions.Words([text], [])
    for each in words.every:
        trace.mentions.update(map(layout.fold, name.findall(layout.tidy(each))))
    trace.keyword |= any(name.search(layout.tidy(each)) for each in words.keywords)


def erase(change: Change, request: api.ForgetRequest) -> api.ForgetResponse:
    """Forget's write step: purge an event or a subject, with everything derived from it."""
    if bool(request.event) == bool(request.subject):
        raise invalid("event", "or subject must be given, and not both")
    memory = Memory.to_read(change, request.source)
    if request.event:
        erasure = _of_event(change, memory, request.event)
    else:
        erasure = _of_subject(change, memory, request.subject, request.mentions)
    summary = memory.ontology.kinds["summary"]
    # A summary may say in other words what it covers, and may itself be covered.
    while more := {t.id for t in erasure.linking_to(erasure.doomed, summary)} - erasure.doomed:
        erasure.doomed |= more
    return _carry_out(erasure)


def _of_event(change: Change, memory: Memory, event: str) -> _Erasure:
    erasure, ontology = _Erasure(change, memory, None), memory.ontology
    if not (ids := erasure.ids_of(event)):
        message = f"no event {shown(event)} in the source {memory.source.name}, or in its history"
        raise NotelithError(Reason.NOTE_NOT_FOUND, message, ref=event[:1000])
    erasure.erase_event(event, None)
    erasure.doomed.update(trace.id for trace in erasure.linking_to(ids, ontology.note_type))
    pending = [event]
    while pending:
        gone = pending.pop()
        companions = erasure.linking_to(erasure.ids_of(gone), ontology.companion_type)
        for trace in erasure.episodes_of(companions):
            episode = erasure.episode(trace)
            if episode is None and not change.graph.source_of(trace.id):
                erasure.erase_episode(trace)
            elif episode and (left := erasure.events.get(episode.id, episode)):
                remainder = redaction.without_event(left, gone)
                if not left.amendments:
                    # It corrected the event in speech, and its companion repeats the old value.
                    erasure.to_derive.add(trace.id)
                elif remainder is not left:
                    erasure.erase_event(episode.id, remainder)
                    pending += [] if remainder else [episode.id]
    return erasure


def _noted_subject(change: Change, memory: Memory, ref: str) -> _Subject:
    """The subject whose note, present or deleted, has exactly that name."""
    try:
        notes = entities.subject_notes(memory, ref, with_party=True)
        ids, names = [*map(number_of, notes)], [n for e in notes for n in (e.title, *e.aliases)]
    except NotelithError as error:
        if error.reason is not Reason.NOTE_NOT_FOUND:
            raise
        ids = [refs.find_past(change, memory.source.name, ref)[0]]
        names = [version.title for version in change.snapshot.versions(ids[0])]
    # A ref may fit by its slug, which is too loose for what cannot be undone.
    if not refs.is_address(ref) and not {layout.fold(ref)} & _spellings(change, ids, names):
        message = f"no note has exactly the name {shown(ref)}; the nearest is {shown(names[0])}"
        raise NotelithError(Reason.NOTE_NOT_FOUND, message, ref=ref[:1000])
    for version in filter(None, map(change.snapshot.version, ids)):
        if version.source != memory.source.name:
            raise invalid("subject", f"{shown(ref)} is in another source")
        if _native.snake(version.type) in memory.ontology.own_types:
            raise invalid(
                "subject", f"{shown(ref)} is no entity: forget an event by its id, or purge it"
            )
    if any(entities.is_keyed(memory, v.path) for v in map(change.snapshot.version, ids) if v):
        # A stranger may have one of a party's names, and must not be erased by it.
        names = [
            n
            for n in names
            if all(
                number_of(e) in ids
                for e in entities.named(memory, n)
                if entities.is_keyed(memory, e.path)
            )
        ]
    return _Subject(ids, names)


def _find_subject(
    change: Change, memory: Memory, ref: str, with_mentions: bool
) -> tuple[_Subject, _Erasure]:
    """Resolve a subject and scan history for it. With mentions, the name needs no note."""
    try:
        subject = _noted_subject(change, memory, ref)
    except NotelithError as error:
        is_name = not refs.is_address(ref) and any(map(str.isalnum, ref))
        if not is_name or error.reason not in (Reason.NOTE_NOT_FOUND, Reason.INVALID_ARGUMENT):
            raise
        is_missing = error.reason is Reason.NOTE_NOT_FOUND
        if not with_mentions:
            error.message += "; with `mentions`, a name needs no note" * is_missing
            raise
        erasure = _Erasure(change, memory, name_pattern([ref]))
        if not any(trace.mentions for trace in erasure.traces.values()):
            error.message += ", and nothing there or in its history mentions it" * is_missing
            raise
        return _Subject([], [ref]), erasure
    return subject, _Erasure(change, memory, name_pattern(subject.names))


def _of_subject(change: Change, memory: Memory, ref: str, with_mentions: bool) -> _Erasure:
    (ids, names), erasure = _find_subject(change, memory, ref, with_mentions)
    ontology, name, erasure.names = memory.ontology, name_pattern(names), names
    # An entity of that name may have been deleted and ingested again.
    earlier = erasure.at(memory.entity_path(each) for each in names)
    ids += [trace.id for trace in earlier if not change.graph.source_of(trace.id)]
    erasure.doomed.update(ids)

    linked = {t.id for t in erasure.episodes_of(erasure.linking_to(ids, ontology.companion_type))}
    called = {*map(layout.fold, names), *_spellings(change, ids, names)}
    # A model's answers are kept only in the companion.
    answered = [t for t in erasure.of_type(ontology.companion_type) if with_mentions and t.mentions]
    linked.update(t.id for t in erasure.episodes_of(answered))
    erasure.doomed.update(t.id for t in answered)
    for trace in erasure.of_type(ontology.kinds["event"]):
        if trace.id in linked or trace.mentions:
            if episode := erasure.episode(trace):
                decided = companion_of(memory, episode.id).decisions
                said = redaction.everything_said(memory, episode, decided)
                if (
                    trace.id in linked
                    or with_mentions
                    or redaction.names_any(memory, episode, said, called)
                ):
                    left = redaction.without_attendee(memory, episode, said, name, called)
                    left = left or redaction.without_subject(episode, said, name, called)
                    erasure.erase_event(episode.id, left)
            elif trace.id in linked or with_mentions or not change.graph.source_of(trace.id):
                erasure.erase_episode(trace)
    # A memory note is a sentence of its event, and may be the subject's own words about "I".
    events = [t.id for t in erasure.of_type(ontology.kinds["event"]) if t.id in erasure.doomed]
    erasure.doomed.update(
        t.id for t in erasure.linking_to(events, ontology.note_type) if t.mentions
    )
    written = erasure.of_type(ontology.note_type, ontology.kinds["summary"])
    erasure.doomed.update(t.id for t in written if t.keyword or (with_mentions and t.mentions))
    erasure.doomed.update(t.id for t in erasure.linking_to(ids, ontology.note_type))
    if with_mentions:
        # Such as the title of a message, once it is no event's any more.
        mentioning = (t for t in erasure.traces.values() if t.mentions)
        erasure.spare = {t.id for t in mentioning if entities.is_ingested(memory, min(t.paths))}
    return erasure


def _spellings(change: Change, ids: list[int], names: list[str]) -> set[str]:
    paths = {version.path for id in ids for version in change.snapshot.versions(id)}
    bare = {path.rpartition(".")[0] for path in paths}
    return set(map(layout.fold, (*names, *paths, *bare, *(b.rpartition("/")[2] for b in bare))))


def _carry_out(erasure: _Erasure) -> api.ForgetResponse:
    change, memory, doomed = erasure.change, erasure.memory, erasure.doomed
    staying = [episodes.load(memory, id) for id in sorted(erasure.to_derive - doomed)]
    decided = [companion_of(memory, episode.id).decisions for episode in staying]
    stale = erasure.at(memory.companion_path(episode.id) for episode in staying)
    change.purge(sorted(doomed | {trace.id for trace in stale}))
    derivation, reply = Derivation(change, memory.source.name), api.ForgetResponse()
    for episode, decisions in zip(staying, decided, strict=True):
        derivation.add_companion(
            episode.id, derivation.derive(episode, decisions._replace(is_orphan=True))[0]
        )
    for event, remainder in sorted(erasure.events.items()):
        (reply.redacted_events if remainder else reply.erased_events).append(event)
        if remainder:
            derivation.add_episode(remainder)
    derivation.store()

    def is_unneeded(trace: _Trace) -> bool:
        if not change.graph.source_of(trace.id):
            return all(entities.is_ingested(memory, path) for path in trace.paths)
        return entities.is_bare(memory, trace.id) and not links.is_linked(memory, trace.id)

    once_named = {name for id in doomed for name in erasure.traces[id].targets}
    once_named.update(name for id in erasure.spare for name in erasure.traces[id].names)
    # An entity that another event ever named is that event's too.
    once_named -= {n for t in erasure.traces.values() if t.id not in doomed for n in t.targets}
    orphans = {t.id for t in erasure.at(once_named) if t.id not in doomed and is_unneeded(t)}
    change.purge(sorted(orphans))
    gone = doomed | orphans
    reply.erased_paths.extend(sorted({path for id in gone for path in erasure.traces[id].paths}))
    left = [t for t in erasure.traces.values() if t.mentions and t.id not in gone]
    reply.mentioning_paths.extend(sorted(min(t.paths) for t in left)[:_MOST_PATHS])
    held = {name for trace in left for name in trace.mentions}
    reply.mentioned_names.extend(n for n in dict.fromkeys(erasure.names) if layout.fold(n) in held)
    return reply


def forget(request: api.ForgetRequest) -> Script[api.ForgetResponse]:
    """Erase an event or a subject, then update the search index so that it drops them too."""
    reply = yield from ask(erase, request, api.ForgetResponse)
    if not request.validate_only:
        update = UpdateSearchIndexRequest(source=request.source)
        yield from ask(update_search_index, update, UpdateSearchIndexResponse)
    return reply
