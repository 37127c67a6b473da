"""Resolving the valid time of a read: the moment at which facts and relations must hold."""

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
    """Return the ontology of a source's active pack, or raise `NO_MEMORY_PACK`."""
    pack = active_pack(view, source)
    if found := ontology_of(pack):
        return found
    message = (
        f"the source {source} has the pack {pack.name}, which describes no memory: "
        "choose one that does, as with `notelith schema use agent-memory`"
    )
    raise NotelithError(Reason.NO_MEMORY_PACK, message, source=source)


def valid_at(request: Any) -> int:
    """Return a request's `valid_at` in milliseconds since the epoch, or now if it is unset."""
    return to_ms(request.valid_at) if request.HasField("valid_at") else now_ms()


def standpoint(view: View, id: int, time: int | None = None, source: str = "") -> Standpoint | None:
    """Return the rules, fact rules and valid time for a graph walk from a note.

    `source` is used if the note no longer exists. If the pack describes no memory, the result is
    None, or `NO_MEMORY_PACK` is raised if `time` was given.
    """
    found = view.find_source(view.graph.source_of(id) or source_name(source))
    if found is None:
        return None
    if time is not None:
        return view.rules(found), required_ontology(view, found.name).native, time
    ontology = ontology_of(active_pack(view, found.name))
    return (view.rules(found), ontology.native, now_ms()) if ontology else None


def asked_standpoint(view: View, id: int, request: Any) -> Standpoint | None:
    """Return the `standpoint` for a request's `valid_at` and `source`."""
    time = to_ms(request.valid_at) if request.HasField("valid_at") else None
    return standpoint(view, id, time, request.source)
