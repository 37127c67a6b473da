"""From an event to its companion: the statements that pass the sanitiser, as Markdown.

An amendment is a candidate with more keys. `action` is what it does; `of` and `of_action` name the
claim that it withdraws; `by` and `replaces` link the two values of a correction; and `rests_on`
lists the events that it amends.
"""

from collections.abc import Iterator, Sequence

from notelith import _native
from notelith.engine.change import Change
from notelith.engine.packs import writable_source
from notelith.markdown.yaml_text import quoted
from notelith.memory import extractors, layout, sanitiser
from notelith.memory.entities import Entities, Entity
from notelith.memory.episodes import Candidate, Episode, candidates_in, to_message
from notelith.memory.layout import Memory
from notelith.memory.sanitiser import Passed, Refused
from notelith.model import limits
from notelith.model.errors import NotelithError, Reason
from notelith.model.names import shown
from notelith.model.times import spelt
from notelith.v1 import memory_service_pb2 as api
from notelith.v1.note_service_pb2 import ImportNotesRequest, ImportNotesResponse

MODEL = "model"
_AMENDING_KEYS = ("action", "of", "of_action", "by", "replaces")


def answers_in(content: str) -> list[Candidate] | None:
    """What the model proposed, from a companion's text. None if it has not been asked."""
    try:
        found = layout.blocks(content)[1].get(MODEL)
        return None if found is None else candidates_in(found)
    except (ValueError, RecursionError):
        return None


def proposals(
    memory: Memory, episode: Episode, answers: Sequence[Candidate] | None
) -> Iterator[tuple[str, Sequence[Candidate]]]:
    """Each extractor's name, with its candidates."""
    yield "", episode.candidates
    yield sanitiser.AMENDMENT, episode.amendments
    yield extractors.extract(memory, episode)
    yield MODEL, answers or ()


def store_files(memory: Memory, change: Change, files: Sequence[tuple[str, bytes]]) -> None:
    """Write notes as an import does: parsed across cores, and those that are unchanged skipped."""
    request = ImportNotesRequest()
    for path, data in files:
        request.files.add(path=path, data=data)
    batch = _native.Batch(request.SerializeToString())
    batch.draft(change.rules(memory.source), change.time)
    for failed in ImportNotesResponse.FromString(change.store_batch(batch, ())[0]).failed:
        message = f"{failed.path}: {failed.reason}"
        raise NotelithError(Reason[failed.error_reason], message, path=failed.path)


def to_write(change: Change, source: str) -> Memory:
    return Memory(change, writable_source(change, source))


class Derivation:
    """The notes of one write. Nothing is stored until `store`."""

    def __init__(self, change: Change, source: str) -> None:
        self.memory = to_write(change, source)
        self.rejected: list[api.Rejection] = []
        self._change = change
        self._entities = Entities(self.memory)
        self._files: list[tuple[str, bytes]] = []

    def add_event(self, episode: Episode, data: bytes) -> int:
        """Add a new event, whose note is `data`. Returns how many statements it gave."""
        limits.check("note_bytes", len(data), "the size of the event's note")
        companion, count = self.companion(episode, None)
        self._files.append((self.memory.episode_path(episode.id), data))
        if companion:
            self.add_companion(episode, companion)
        return count

    def add_companion(self, episode: Episode, companion: bytes) -> None:
        self._files.append((self.memory.companion_path(episode.id), companion))

    def store(self) -> None:
        store_files(self.memory, self._change, [*self._entities.files(), *self._files])

    def companion(self, episode: Episode, answers: list[Candidate] | None) -> tuple[bytes, int]:
        """Its bytes, which are empty if there is nothing to say, and its number of statements."""
        memory, lines = self.memory, dict[str, str]()
        for extractor, candidates in proposals(memory, episode, answers):
            for candidate in candidates:
                try:
                    passed = sanitiser.check(memory.ontology, episode, candidate, extractor)
                    said, attributes = self._statement(candidate, passed, extractor)
                except Refused as refusal:
                    self._reject(episode, candidate, extractor, refusal)
                    continue
                # An event gives one statement once, with the first quote that was offered.
                if not lines.get(key := f"- {said} {{{attributes}", "").startswith(" quote="):
                    quote = candidate.get("quote", "")
                    lines[key] = f" quote={quoted(quote)}" if quote.strip() else ""
                    if extractor:
                        lines[key] += f" extractor={extractor}"
        if not lines and answers is None:
            return b"", 0
        verbs = memory.ontology.verbs
        amended = dict.fromkeys(e for each in episode.amendments for e in each.get("rests_on", ()))
        links = [(verbs["derived_from"], episode.id), *((verbs["supersedes"], e) for e in amended)]
        data = "".join(
            [
                episode.heading(memory.ontology.companion_type),
                "---\n",
                *(f"- {verb} {layout.link(memory.episode_path(e))}\n" for verb, e in links if e),
                *(f"{key}{rest}}}\n" for key, rest in lines.items()),
                "" if answers is None else f"\n{layout.json_block({MODEL: answers})}",
            ]
        ).encode()
        limits.check("note_bytes", len(data), "the size of what the event gives")
        return data, len(lines)

    def _reject(self, episode: Episode, candidate: Candidate, by: str, refusal: Refused) -> None:
        rejection = api.Rejection(event=episode.id, reason=refusal.reason, extractor=by)
        rejection.message = refusal.message
        rejection.candidate.CopyFrom(to_message(candidate))
        self.rejected.append(rejection)

    def _statement(self, candidate: Candidate, passed: Passed, extractor: str) -> tuple[str, str]:
        """A line's start, and its attributes but for its evidence."""
        form, term, sub_kind, start, end = passed
        use = self._entities.use
        if form == sanitiser.ENTITY:
            link = use(self._entity(candidate["entity"]), term, sub_kind)
            return f"{self.memory.ontology.verbs['names']} {link}", f"kind={term}"
        subject = self._entity(candidate["subject"], extractor)
        if not subject.enrichable and extractor != sanitiser.AMENDMENT:
            message = f"{subject.path} is a `{subject.kind}`, which the pack does not enrich"
            raise Refused(api.REJECTION_REASON_NOT_ENRICHABLE, message)
        if form == sanitiser.FACT:
            said = f"[{term}] {_qualifier(start, end)}={quoted(candidate['value'])}"
            attributes = f"subject={use(subject)}"
        else:
            said = f"{term} {use(self._entity(candidate['object'], extractor))}"
            attributes = f"subject={use(subject)}"
            attributes += "" if start is None else f" valid_from={spelt(start)}"
            attributes += "" if end is None else f" valid_to={spelt(end)}"
            attributes += f" sub_kind={quoted(sub_kind)}" if sub_kind else ""
        if extractor == sanitiser.AMENDMENT:
            given = (key for key in _AMENDING_KEYS if candidate.get(key))
            attributes += "".join(f" {key}={quoted(candidate[key])}" for key in given)
        return said, attributes

    def _entity(self, name: str, extractor: str = "") -> Entity:
        # A message is its episode, which may not have arrived yet.
        if extractor in (sanitiser.HEADERS, sanitiser.AMENDMENT) and _is_episode(self.memory, name):
            return Entity(name, name, layout.link(name), "", enrichable=True, id=-1)
        if entity := self._entities.find(name):
            return entity
        message = f"{shown(name)} names no one note that a link can reach: give the note's path"
        raise Refused(api.REJECTION_REASON_AMBIGUOUS_NAME, message)


def _is_episode(memory: Memory, name: str) -> bool:
    return bool(layout.EPISODE_PATH.fullmatch(name.removeprefix(memory.ontology.folder)))


def _qualifier(start: int | None, end: int | None) -> str:
    if end is None:
        return "" if start is None else f"@{spelt(start)} "
    return f"@[{'' if start is None else spelt(start)},{spelt(end)}) "
