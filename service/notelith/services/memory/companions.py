"""Writing an event's companion note: linking its drafted statements to entities, and storing."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from notelith import _native
from notelith.core import limits
from notelith.core.errors import NotelithError, Reason
from notelith.core.names import shown
from notelith.engine.change import Change
from notelith.lookup.source_packs import writable_source
from notelith.markdown.yaml_text import quoted
from notelith.services.memory import corrections, episodes, layout, links, sanitiser, versions
from notelith.services.memory.entities import Entities, Entity, Spelling, spelling
from notelith.services.memory.episodes import Candidate, Episode
from notelith.services.memory.layout import Memory
from notelith.services.memory.sanitiser import Refused
from notelith.services.memory.statements import (
    CompanionDraft,
    Decisions,
    Statement,
    companion_of,
    draft,
    proposals,
    rejection,
)
from notelith.v1 import memory_service_pb2 as api
from notelith.v1.note_service_pb2 import ImportNotesRequest, ImportNotesResponse


def store_files(memory: Memory, change: Change, files: Sequence[tuple[str, bytes]]) -> None:
    """Write notes as an import does: parsed across cores, and those that are unchanged skipped."""
    request = ImportNotesRequest()
    for path, data in files:
        request.files.add(path=path, data=data)
    batch = _native.Batch(request.SerializeToString())
    batch.draft(change.rules(memory.source), change.time)
    for failed in ImportNotesResponse.FromString(change.store_batch(batch, ()).reply).failed:
        message = f"{failed.path}: {failed.reason}"
        raise NotelithError(Reason[failed.error_reason], message, path=failed.path)


def to_write(change: Change, source: str) -> Memory:
    """Open a source's memory for writing."""
    return Memory(change, writable_source(change, source))


class Derivation:
    """Collects the episode, companion and entity notes of one write, until `store` is called."""

    def __init__(self, change: Change, source: str) -> None:
        self.memory = to_write(change, source)
        self.rejected: list[api.Rejection] = []
        self._change = change
        self._entities = Entities(self.memory)
        self._files: dict[str, bytes] = {}
        # The companions that no longer have anything to say.
        self._emptied: list[int] = []
        # The keys of the calendar items that queued companions speak of.
        self._items: set[str] = set()
        # By an entity's path, how the event at hand first named it.
        self._spellings: dict[str, Spelling] = {}

    def add_episode(self, episode: Episode) -> None:
        """Draft an episode's companion, and queue both notes."""
        self.add_event(episode, episode.render(self.memory), draft(self.memory, episode))

    def add_event(self, episode: Episode, data: bytes, drafted: CompanionDraft) -> int:
        """Add a new event's notes. Returns how many statements it gave."""
        limits.check("note_bytes", len(data), "the size of the event's note")
        companion, count = self.derive(episode, Decisions(), drafted)
        self._files[self.memory.episode_path(episode.id)] = data
        if companion:
            self._files[self.memory.companion_path(episode.id)] = companion
        return count

    def add_companion(self, event: str, companion: bytes) -> None:
        """Queue the companion note of a stored event, or its deletion if it is empty."""
        if companion:
            self._files[self.memory.companion_path(event)] = companion
        elif id := self.memory.id_at(self.memory.companion_path(event)):
            self._emptied.append(id)

    def store(self) -> None:
        """Write the queued notes, and the entities that they need."""
        change, entities = self._change, self._entities.files()
        addresses = [self.memory.entity_path(each) for each in self._entities.newly_named()]
        if entities and not change.call.has_all_lanes:
            # Such a token may not write a shared entity itself, but its events may give it a kind.
            with change.txn.nested(replace(change.call, grant=None)):
                store_files(self.memory, change, entities)
            entities = []
        store_files(self.memory, change, [*entities, *self._files.items()])
        if self._emptied:
            change.apply(deletes=self._emptied)
        self._entities = Entities(self.memory)
        self._files, self._emptied, self._items = {}, [], set()
        if addresses:
            self._derive_again(filter(None, map(self.memory.id_at, addresses)))

    def _derive_again(self, entities: Iterable[int]) -> None:
        """Have the events that name these entities say what they would if they arrived now."""
        again = Derivation(self._change, self.memory.source.name)
        for id in links.naming_events(self.memory, entities):
            with suppress(NotelithError):
                episode = episodes.load(self.memory, id)
                decided = companion_of(self.memory, episode.id).decisions
                again.add_companion(episode.id, again.derive(episode, decided)[0])
        again.store()

    def derive(
        self, episode: Episode, decided: Decisions, drafted: CompanionDraft | None = None
    ) -> tuple[bytes, int]:
        """Like `companion`, but with what depends on other events: corrections, and versions."""
        memory = self.memory
        drafted = drafted or draft(memory, episode, decided)
        if drafted.corrections and not decided.is_orphan:
            self.store()
            found = corrections.resolve(memory, self._change, episode, drafted.corrections)
            proposed = [*proposals(memory, episode, decided), *found]
            drafted = draft(memory, episode, decided, proposed)
        elif item := versions.item_of(memory, episode, drafted):
            drafted = self._among_versions(episode, decided, *item) or drafted
            self._items.add(item[1])
        return self.companion(episode.id, drafted)

    def _among_versions(
        self, episode: Episode, decided: Decisions, name: str, key: str
    ) -> CompanionDraft | None:
        """Draft a calendar item's version beside its others, and derive those again."""
        if key in self._items:
            self.store()
        memory, item = self.memory, self._entities.find(name, key)
        others = versions.stored(memory, item.id, episode) if item and item.id else []
        ends = versions.ends([episode, *others]) if others else {}

        def until_its_end(one: Episode, own: Decisions) -> CompanionDraft:
            proposed = versions.ended(proposals(memory, one, own), one, ends.get(one.id))
            return draft(memory, one, own, proposed)._replace(rejected=[])

        for other in others:
            drafted = until_its_end(other, companion_of(memory, other.id).decisions)
            self.add_companion(other.id, self.companion(other.id, drafted)[0])
        return until_its_end(episode, decided) if episode.id in ends else None

    def companion(self, event: str, drafted: CompanionDraft) -> tuple[bytes, int]:
        """Render a companion. Returns its bytes (empty if not needed) and statement count."""
        top, statements, bottom, rejected, _ = drafted
        self.rejected += map(api.Rejection.FromString, rejected)
        lines: dict[str, str] = {}
        self._spellings.clear()
        for statement in statements:
            try:
                line = self._linked(statement)
            except Refused as refusal:
                self.rejected.append(
                    rejection(event, statement.candidate, statement.extractor, refusal)
                )
                continue
            # An event gives one statement once, with the first quote that was offered.
            if not lines.get(line, "").startswith(" quote="):
                lines[line] = statement.evidence
        if not (lines or bottom):
            return b"", 0
        data = "".join(
            [top, *[f"{line}{rest}}}\n" for line, rest in lines.items()], bottom]
        ).encode()
        limits.check("note_bytes", len(data), "the size of what the event gives")
        return data, len(lines)

    def _linked(self, statement: Statement) -> str:
        """Render a statement's line with links to its entities, up to its evidence attributes."""
        candidate, extractor, term, sub_kind, said, attributes, _ = statement
        if "entity" in candidate:
            entity = self._entity(candidate, "entity")
            link, name = self._use(entity, candidate["entity"], term, sub_kind)
            if "entity_key" in candidate:
                self._entities.call(entity, candidate.get("alias") or entity.name)
                self._entities.call(entity, candidate["entity"], retitles="retitles" in candidate)
            return f"- {said} {link} {{{attributes}{_attribute('name', name)}"
        subject = self._entity(candidate, "subject", extractor)
        if not subject.enrichable and extractor != sanitiser.AMENDMENT:
            message = f"{subject.path} is a `{subject.kind}`, which the pack does not enrich"
            raise Refused(api.REJECTION_REASON_NOT_ENRICHABLE, message)
        if "object" in candidate:
            target = self._entity(candidate, "object", extractor)
            # Of two spellings of one name on a line, the subject's comes first.
            self._spelling(subject, candidate["subject"])
            link, name = self._use(target, candidate["object"])
            said, attributes = f"{said} {link}", attributes + _attribute("name", name)
        link, name = self._use(subject, candidate["subject"])
        return f"- {said} {{subject={link}{attributes}{_attribute('subject_name', name)}"

    def _use(self, entity: Entity, name: str, kind: str = "", sub_kind: str = "") -> Spelling:
        self._entities.use(entity, kind, sub_kind)
        return self._spelling(entity, name)

    def _spelling(self, entity: Entity, name: str) -> Spelling:
        if entity.path not in self._spellings:
            self._spellings[entity.path] = spelling(self.memory, entity, name)
        return self._spellings[entity.path]

    def _entity(self, candidate: Candidate, role: str, extractor: str = "") -> Entity:
        name = candidate[role]
        # A message is its episode, which may not have arrived yet.
        if extractor in (sanitiser.HEADERS, sanitiser.AMENDMENT) and _is_episode(self.memory, name):
            return Entity(name, name, layout.link(name), "", enrichable=True, id=-1)
        if entity := self._entities.find(name, candidate.get(f"{role}_key", "")):
            return entity
        message = f"{shown(name)} names no one note that a link can reach: give the note's path"
        raise Refused(api.REJECTION_REASON_AMBIGUOUS_NAME, message)


def _attribute(key: str, value: str) -> str:
    return f" {key}={quoted(value)}" if value else ""


def _is_episode(memory: Memory, name: str) -> bool:
    return bool(layout.EPISODE_PATH.fullmatch(name.removeprefix(memory.ontology.folder)))
