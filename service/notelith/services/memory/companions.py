"""Writing an event's companion note: linking its drafted statements to entities, and storing."""

from collections.abc import Sequence
from dataclasses import replace

from notelith import _native
from notelith.core import limits
from notelith.core.errors import NotelithError, Reason
from notelith.core.names import shown
from notelith.engine.change import Change
from notelith.lookup.source_packs import writable_source
from notelith.markdown.yaml_text import quoted
from notelith.services.memory import layout, sanitiser
from notelith.services.memory.entities import Entities, Entity, Spelling, spelling
from notelith.services.memory.episodes import Episode
from notelith.services.memory.layout import Memory
from notelith.services.memory.sanitiser import Refused
from notelith.services.memory.statements import CompanionDraft, Statement, draft, rejection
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
        self._files: list[tuple[str, bytes]] = []
        # By an entity's path, how the event at hand first named it.
        self._spellings: dict[str, Spelling] = {}

    def add_episode(self, episode: Episode) -> None:
        """Draft an episode's companion, and queue both notes."""
        self.add_event(episode.id, episode.render(self.memory), draft(self.memory, episode))

    def add_event(self, event: str, episode: bytes, drafted: CompanionDraft) -> int:
        """Add a new event's notes. Returns how many statements it gave."""
        limits.check("note_bytes", len(episode), "the size of the event's note")
        companion, count = self.companion(event, drafted)
        self._files.append((self.memory.episode_path(event), episode))
        if companion:
            self.add_companion(event, companion)
        return count

    def add_companion(self, event: str, companion: bytes) -> None:
        """Queue an event's companion note."""
        self._files.append((self.memory.companion_path(event), companion))

    def store(self) -> None:
        """Write the queued notes, and the entities that they need."""
        change, entities = self._change, self._entities.files()
        if entities and not change.call.has_all_lanes:
            # Such a token may not write a shared entity itself, but its events may give it a kind.
            with change.txn.nested(replace(change.call, grant=None)):
                store_files(self.memory, change, entities)
            entities = []
        store_files(self.memory, change, [*entities, *self._files])

    def companion(self, event: str, drafted: CompanionDraft) -> tuple[bytes, int]:
        """Render a companion. Returns its bytes (empty if not needed) and statement count."""
        top, statements, bottom, rejected = drafted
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
            entity = self._entity(candidate["entity"])
            link, name = self._use(entity, candidate["entity"], term, sub_kind)
            return f"- {said} {link} {{{attributes}{_attribute('name', name)}"
        subject = self._entity(candidate["subject"], extractor)
        if not subject.enrichable and extractor != sanitiser.AMENDMENT:
            message = f"{subject.path} is a `{subject.kind}`, which the pack does not enrich"
            raise Refused(api.REJECTION_REASON_NOT_ENRICHABLE, message)
        if "object" in candidate:
            target = self._entity(candidate["object"], extractor)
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

    def _entity(self, name: str, extractor: str = "") -> Entity:
        # A message is its episode, which may not have arrived yet.
        if extractor in (sanitiser.HEADERS, sanitiser.AMENDMENT) and _is_episode(self.memory, name):
            return Entity(name, name, layout.link(name), "", enrichable=True, id=-1)
        if entity := self._entities.find(name):
            return entity
        message = f"{shown(name)} names no one note that a link can reach: give the note's path"
        raise Refused(api.REJECTION_REASON_AMBIGUOUS_NAME, message)


def _attribute(key: str, value: str) -> str:
    return f" {key}={quoted(value)}" if value else ""


def _is_episode(memory: Memory, name: str) -> bool:
    return bool(layout.EPISODE_PATH.fullmatch(name.removeprefix(memory.ontology.folder)))
