"""The point in valid time from which a read sees a source's memory."""

from typing import Any, TypeAlias

from notelith import _native
from notelith.core.errors import NotelithError, Reason
from notelith.core.names import source_name
from notelith.core.times import now_ms, to_ms
from notelith.engine.view import View
from notelith.lookup.source_packs import active_pack
from notelith.schema.ontology import Ontology, ontology_of

Standpoint: TypeAlias = tuple[_native.Rules, _native.FactRules, int]


def required_ontology(view: View, source: str) -> Ontology:
    pack = active_pack(view, source)
    if found := ontology_of(pack):
        return found
    message = (
        f"the source {source} has the pack {pack.name}, which describes no memory: "
        "choose one that does, as with `notelith schema use agent-memory`"
    )
    raise NotelithError(Reason.NO_MEMORY_PACK, message, source=source)


def valid_at(request: Any) -> int:
    return to_ms(request.valid_at) if request.HasField("valid_at") else now_ms()


def standpoint(view: View, id: int, time: int | None = None, source: str = "") -> Standpoint | None:
    """For a walk from a note, which is in `source` if it is gone. None if that has no memory."""
    found = view.find_source(view.graph.source_of(id) or source_name(source))
    if found is None:
        return None
    if time is not None:
        return view.rules(found), required_ontology(view, found.name).native, time
    ontology = ontology_of(active_pack(view, found.name))
    return (view.rules(found), ontology.native, now_ms()) if ontology else None


def asked_standpoint(view: View, id: int, request: Any) -> Standpoint | None:
    time = to_ms(request.valid_at) if request.HasField("valid_at") else None
    return standpoint(view, id, time, request.source)
