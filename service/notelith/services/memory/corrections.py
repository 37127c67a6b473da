"""Finding the stored fact that a correction means, as in "I meant Bodø, not Bergen"."""

from collections.abc import Iterator, Sequence

from notelith import _native
from notelith.engine.change import Change
from notelith.services.memory import entities, sanitiser
from notelith.services.memory.amendment_lines import Lines
from notelith.services.memory.episodes import Candidate, Episode
from notelith.services.memory.facts import facts_of
from notelith.services.memory.layout import Memory, fold
from notelith.services.memory.statements import Statement
from notelith.v1.fact_pb2 import Fact


def resolve(
    memory: Memory, change: Change, episode: Episode, corrections: Sequence[Statement]
) -> Iterator[tuple[str, list[Candidate]]]:
    """Each correction's amendments. One with a slot and nothing to correct states its value."""
    for correction in corrections:
        said, slot = correction.candidate, correction.term
        groups = entities.subjects_among(memory, entities.named(memory, said["subject"]))
        notes = groups[-1] if groups else []
        every = facts_of(memory, notes, episode.time, slot=slot, lane=episode.lane, all=True)
        standing = [f for f in every if f.slot and _stood(f, episode) and f.value != said["value"]]
        if old := said.get("replaces"):
            words = {*fold(old).split()}
            meant = [fact for fact in standing if words <= {*fold(fact.value).split()}]
        else:
            is_callers = correction.extractor != sanitiser.PHRASES
            meant = (
                standing if is_callers else _just_stated(memory, standing, episode, said["value"])
            )
        if len({fold(fact.value) for fact in meant}) == 1:
            lines = Lines(memory, change, episode.lane, notes[0], said.get("quote", ""))
            for fact in meant:
                claims = [each for each in fact.evidence if each.event != episode.id]
                yield sanitiser.AMENDMENT, lines.correcting(fact, claims, said["value"])
        elif slot:
            plain = {key: value for key, value in said.items() if key not in ("action", "replaces")}
            yield correction.extractor, [plain]


def _stood(fact: Fact, episode: Episode) -> bool:
    """Whether other events made it hold when this one was said, this one's own lines aside."""
    is_withdrawn_here = fact.evidence[-1].event == episode.id and bool(fact.evidence[-1].action)
    return (fact.holds or is_withdrawn_here) and fact.event != episode.id


def _just_stated(memory: Memory, facts: list[Fact], episode: Episode, value: str) -> list[Fact]:
    """The facts of the speaker's last turn, if their values look like this one."""
    graph, lane = memory.view.graph, episode.lane
    ids = _native.events(graph, memory.source.name, lane, episode.profile, episode.thread)
    own = memory.id_at(memory.episode_path(episode.id))
    ids = ids[: ids.index(own)] if own in ids else ids
    for id in reversed(ids):
        (turn,) = _native.turns(graph, [id], 0)
        if turn and turn.time <= episode.time and turn.speaker == episode.speaker:
            return [
                fact
                for fact in facts
                if any(
                    memory.id_at(memory.episode_path(each.event)) == id for each in fact.evidence
                )
                and (fact.value.islower(), fact.value[0].isdigit())
                == (value.islower(), value[0].isdigit())
            ]
    return []
