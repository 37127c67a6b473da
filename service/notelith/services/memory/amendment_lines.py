"""The candidates that amend a fact."""

from collections.abc import Iterable, Sequence

from notelith.core.names import id_number
from notelith.core.times import spelt, to_ms
from notelith.engine.change import Change
from notelith.engine.view import View
from notelith.services.memory import entities
from notelith.services.memory.episodes import Candidate
from notelith.services.memory.layout import Memory
from notelith.services.note.writes import number_of
from notelith.v1 import fact_pb2 as facts
from notelith.v1.fact_pb2 import Evidence, Fact
from notelith.v1.note_pb2 import Note


def _period(evidence: Evidence) -> Candidate:
    stated = (field for field in evidence.ListFields() if field[0].name.startswith("valid_"))
    return {field.name: spelt(to_ms(moment)) for field, moment in stated}


def _ending(evidence: Evidence, key: str = "action") -> Candidate:
    return {key: "end"} if evidence.action == facts.FACT_ACTION_END else {}


class Lines:
    """Makes the amendments of one subject."""

    def __init__(
        self, memory: Memory, change: Change, lane: str, subject: Note, reason: str
    ) -> None:
        self._memory = memory
        self._lane = View(change.store, *change.txn.in_lane(lane))
        self._subject = self._name(subject)
        self._quote = {"quote": reason} if reason else {}

    def _as_spelt_in_lane(self, note: Note) -> Note:
        """Read a note as the fact's lane sees it, so that no other lane's spelling leaks in."""
        id = number_of(note)
        return self._lane.note(id) if self._lane.graph.source_of(id) else note

    def value(self, fact: Fact) -> str:
        """The fact's value, or its object's name."""
        target = Note(id=fact.object.id, title=fact.value)
        return self._as_spelt_in_lane(target).title if fact.relation else fact.value

    def _name(self, note: Note) -> str:
        """Name a note by its title, which survives a move, or by path if the title is ambiguous."""
        note = self._as_spelt_in_lane(note)
        found = entities.Entities(self._memory).find(note.title)
        return note.title if found and found.id == number_of(note) else note.path

    def about(self, fact: Fact, evidence: Iterable[Evidence]) -> Candidate:
        """An amendment that repeats the fact, and rests on the events of this evidence."""
        said: Candidate = {"slot": fact.slot, "value": fact.value}
        if fact.relation:
            target = self._memory.view.note(id_number(fact.object.id) or 0)
            said = {"relation": fact.relation, "object": self._name(target)}
        rests_on = [*dict.fromkeys(each.event for each in evidence)]
        return {"subject": self._subject, **said, "rests_on": rests_on, **self._quote}

    def withdrawing(
        self, fact: Fact, claims: Iterable[Evidence], how: Candidate
    ) -> list[Candidate]:
        """The amendments that take these claims back."""
        return [
            self.about(fact, [each])
            | _period(each)
            | _ending(each, "of_action")
            | {"of": each.event, **how}
            for each in claims
        ]

    def correcting(self, fact: Fact, claims: Sequence[Evidence], value: str) -> list[Candidate]:
        """The amendments that put `value` in each claim's place, with its period."""
        new = {"object" if fact.relation else "value": value, "replaces": self.value(fact)}
        return [
            *self.withdrawing(fact, claims, {"action": "correct", "by": value}),
            *(self.about(fact, [each]) | _period(each) | _ending(each) | new for each in claims),
        ]
