"""The edges at a note of memory."""

from collections.abc import Iterable, Sequence

from notelith.core.names import id_number
from notelith.services.memory.layout import Memory, fields
from notelith.v1.graph_service_pb2 import TraverseResponse

_EVERY_EDGE = 2**31 - 1


def _reached(packed: bytes) -> list[int]:
    return sorted(memoryview(packed).cast("I"))


def linkers(memory: Memory, id: int, verbs: Sequence[str] | None = None) -> list[int]:
    """The ids of the notes with an edge to this one, by any verb unless `verbs` is given."""
    return _reached(memory.view.graph.reach(id, 1, ((), verbs)))


def targets(memory: Memory, id: int) -> list[int]:
    """The notes that this one's lines name, whether or not their edges leave it."""
    ends = (end for r in memory.parsed(id).relations for end in (r.target_note, r.subject_note))
    return [*dict.fromkeys(number for end in ends if (number := id_number(end.id)))]


def asserters(memory: Memory, id: int, most: int) -> list[int]:
    """The ids of the notes that assert the first `most` edges to or from this one."""
    walked = memory.view.graph.traverse([id], 1, (None, None), None, (most, most), None)
    edges = TraverseResponse.FromString(walked).edges
    return sorted({id_number(edge.asserter_id or edge.from_id) or 0 for edge in edges})


def is_linked(memory: Memory, id: int) -> bool:
    """Whether any edge enters or leaves the note."""
    return bool(asserters(memory, id, 1))


def naming_events(memory: Memory, ids: Iterable[int]) -> list[int]:
    """The episodes whose companions name any of these notes, in the order of their arrival."""
    found = set[int]()
    for holder in {holder for id in ids for holder in asserters(memory, id, _EVERY_EDGE)}:
        if memory.view.graph.source_of(holder) == memory.source.name:
            event = fields(memory.parsed(holder)).get("event", "")
            if event and memory.id_at(memory.companion_path(event)) == holder:
                found.update(filter(None, [memory.id_at(memory.episode_path(event))]))
    return sorted(found)
