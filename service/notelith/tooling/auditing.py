"""The types that notes have and nothing declares."""

from dataclasses import replace

from notelith._native import snake
from notelith.engine.change import Change
from notelith.engine.packs import active_pack, writable_source
from notelith.engine.pages import Pager
from notelith.engine.validation import catalog_of
from notelith.engine.view import View
from notelith.model import limits
from notelith.tooling import survey
from notelith.v1 import pack_service_pb2 as packs
from notelith.v1 import schema_service_pb2 as api

_SAMPLE_PATHS = 3
_READ_FOR_A_GUESS = 50


def audit_types(view: View, request: api.AuditTypesRequest) -> api.AuditTypesResponse:
    source = view.source(request.source)
    pack = active_pack(view, source.name, request.pack)
    catalog = catalog_of(view, source, pack)
    pager = Pager(view, request, [pack.identity, source.applied_pack])
    unknown: dict[str, list[int]] = {}
    if not (request.type and catalog.knows(request.type)):
        ids = view.ids(source.name, [request.type] if request.type else [])
        for type, typed in view.graph.types_of(ids).items():
            if not catalog.knows(type):
                unknown.setdefault(snake(type), []).extend(typed)
    rest = sorted(name for name in unknown if name.encode() >= pager.start)
    following = rest[pager.size].encode() if len(rest) > pager.size else None
    reply = api.AuditTypesResponse(next_page_token=pager.token(following), revision=view.revision)
    for name in rest[: pager.size]:
        notes = survey.survey(view, source, pack, sorted(unknown[name])[:_READ_FOR_A_GUESS])
        reply.types.add(
            type=name,
            note_count=len(unknown[name]),
            paths=[note.path for note in notes[:_SAMPLE_PATHS]],
            suggestion=catalog.nearest_type(name),
            primitive=survey.guess_primitive(name, notes, pack)[0],
            dismissed=name in source.dismissed_types,
        )
    return reply


def dismiss_types(change: Change, request: packs.DismissTypesRequest) -> packs.DismissTypesResponse:
    source = writable_source(change, change.source(request.source).name)
    old, named = set(source.dismissed_types), {snake(type[:1000]) for type in request.types} - {""}
    types = tuple(sorted(old - named if request.restore else old | named))
    limits.check("pack_list_items", len(types), "the number of dismissed types")
    change.set_source(replace(source, dismissed_types=types))
    return packs.DismissTypesResponse(types=types)
