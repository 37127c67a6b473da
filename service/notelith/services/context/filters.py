"""Which notes a context may take, and the record of those that it left out."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from heapq import nlargest
from typing import TypeAlias

from notelith.core.errors import invalid
from notelith.core.times import to_ms
from notelith.engine.view import View
from notelith.lookup.source_packs import Closure
from notelith.services.context.neighbours import node
from notelith.v1 import context_service_pb2 as api
from notelith.v1.graph_service_pb2 import NoteFilter

_Reason: TypeAlias = api.OmissionReason.ValueType
_EXAMPLES = 5


class LeftOut:
    """Collects the ids of the notes omitted from a context, by reason."""

    def __init__(self) -> None:
        self._ids: defaultdict[_Reason, set[int]] = defaultdict(set)
        # A search found more than it was asked for.
        self.more_matches = False

    def add(self, reason: _Reason, ids: Iterable[int]) -> None:
        """Record notes as omitted for a reason."""
        self._ids[reason].update(ids)

    def report(self, view: View, taken: Collection[int]) -> list[api.Omission]:
        """Summarise the omissions. A note omitted for several reasons counts under the first."""
        omissions, counted = [], set(taken)
        for reason in api.OmissionReason.values():
            ids = self._ids[reason] - counted
            counted |= ids
            at_least = self.more_matches and reason == api.OMISSION_REASON_NOTE_LIMIT
            if ids:
                examples = [node(view, id) for id in nlargest(_EXAMPLES, ids)]
                omissions.append(
                    api.Omission(
                        reason=reason, count=len(ids), at_least=at_least, examples=examples
                    )
                )
        return omissions


class Screen:
    """Filters notes by a request's types and timeframe, in every source that a link can reach."""

    def __init__(self, view: View, request: api.BuildContextRequest, left_out: LeftOut) -> None:
        self._view, self._left_out = view, left_out
        self.timeframe = NoteFilter(
            updated_after=request.since if request.HasField("since") else None,
            updated_before=request.until if request.HasField("until") else None,
        )
        bounded = request.HasField("since") and request.HasField("until")
        if bounded and to_ms(request.since) >= to_ms(request.until):
            raise invalid("since", "must be before until")
        names = [source.name for source in view.sources()]
        self.closure = Closure(view, names, request.types, request.type_match, request.pack)

    def passing(self, ids: Iterable[int]) -> list[int]:
        """Return the ids that pass, in ascending order, and record the others as omitted."""
        kept = sorted(ids)
        if self.closure.types:
            kept = self._only(kept, b"", api.OMISSION_REASON_TYPE)
        if timeframe := self.timeframe.SerializeToString():
            kept = self._only(kept, timeframe, api.OMISSION_REASON_TIMEFRAME)
        return kept

    def _only(self, ids: list[int], wanted: bytes, reason: _Reason) -> list[int]:
        kept = self._view.graph.ids(self.closure.by_source, wanted, within=ids)
        self._left_out.add(reason, set(ids).difference(kept))
        return kept
