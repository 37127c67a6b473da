"""The edges at a note of memory."""

from collections.abc import Sequence

from notelith.core.names import id_number
from notelith.services.memory.layout import Memory
from notelith.v1.graph_service_pb2 import TraverseResponse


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
