"""Widening a type filter, in each source under its own pack."""

from collections.abc import Iterable, Sequence

from notelith.engine.packs import active_pack
from notelith.engine.view import View
from notelith.model import limits
from notelith.v1.note_pb2 import TypeMatch


class Closure:
    def __init__(
        self,
        view: View,
        sources: Iterable[str],
        types: Sequence[str],
        match: TypeMatch.ValueType,
        named_pack: str = "",
    ) -> None:
        limits.check("filter_terms", len(types), "the number of types")
        packs = {source: active_pack(view, source, named_pack) for source in sources}
        self.identities = [pack.identity for pack in packs.values()]
        self.by_source = [
            (source, _once(wide for name in types for wide in pack.closure(name, match)))
            for source, pack in packs.items()
        ]
        self.types = _once(name for _, names in self.by_source for name in names)


def _once(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
