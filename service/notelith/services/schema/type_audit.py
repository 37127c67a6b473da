"""The types that notes have and nothing declares."""

from notelith._native import snake
from notelith.engine.pagination import Pager
from notelith.engine.view import View
from notelith.lookup.source_packs import active_pack
from notelith.services.schema import note_traits
from notelith.services.schema.validation import catalog_of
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
        notes = note_traits.survey(view, source, pack, sorted(unknown[name])[:_READ_FOR_A_GUESS])
        reply.types.add(
            type=name,
            note_count=len(unknown[name]),
            paths=[note.path for note in notes[:_SAMPLE_PATHS]],
            suggestion=catalog.nearest_type(name),
            primitive=note_traits.guess_primitive(name, notes, pack)[0],
            dismissed=name in source.dismissed_types,
        )
    return reply
