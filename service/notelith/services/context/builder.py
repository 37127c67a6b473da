"""Answering a `BuildContextRequest`."""

from notelith.core import limits
from notelith.core.errors import invalid
from notelith.core.limits import clamped
from notelith.engine.view import View
from notelith.services.context import budget as packing
from notelith.services.context import prompt, starts, token_count
from notelith.services.context.filters import LeftOut, Screen
from notelith.services.context.link_scores import Spread
from notelith.services.graph.walks import verbs_to_follow
from notelith.services.search import query_log
from notelith.v1 import context_service_pb2 as api
from notelith.v1.graph_service_pb2 import TraverseRequest


def build_context(view: View, request: api.BuildContextRequest) -> api.BuildContextResponse:
    reply = gather_context(view, request)
    query_log.record(view, "BuildContext", request, reply.notes)
    return reply


def gather_context(view: View, request: api.BuildContextRequest) -> api.BuildContextResponse:
    budget, depth = _budget(request), _depth(request)
    most = clamped("max_notes", request.max_notes, limits.DEFAULT_CONTEXT_NOTES, "context_notes")
    home = view.source(request.source).name
    walk = TraverseRequest(
        source=home, direction=request.direction, relations=request.relations, pack=request.pack
    )
    verbs = verbs_to_follow(view, walk)
    left_out = LeftOut()
    screen = Screen(view, request, left_out)
    found = starts.find(view, request, screen, left_out, most)
    ranked = Spread(view, verbs, screen, left_out).rank(found.candidates, depth, most)

    omissions = left_out.report(view, [each.id for each in ranked])
    unfitted = api.Omission(reason=api.OMISSION_REASON_TOKEN_BUDGET, count=len(ranked))
    frame = prompt.OPENING + prompt.closing([unfitted, *omissions])
    notes, body = packing.pack(view, ranked, verbs, home, budget - token_count.count(frame))
    if len(notes) < len(ranked):
        left_out.add(unfitted.reason, (each.id for each in ranked[len(notes) :]))
        omissions = left_out.report(view, [each.id for each in ranked[: len(notes)]])
    markdown = prompt.OPENING + (body or prompt.NOTHING) + prompt.closing(omissions)
    return api.BuildContextResponse(
        notes=notes,
        markdown=markdown,
        tokens=token_count.count(markdown),
        omissions=omissions,
        kind=found.kind,
        types=screen.closure.types,
        notices=found.notices,
        revision=view.revision,
    )


def _budget(request: api.BuildContextRequest) -> int:
    asked, least = request.max_tokens, limits.LEAST_CONTEXT_TOKENS
    if 0 < asked < least:
        raise invalid("max_tokens", f"is {asked}, and a context needs at least {least}")
    return clamped("max_tokens", asked, limits.DEFAULT_CONTEXT_TOKENS, "context_tokens")


def _depth(request: api.BuildContextRequest) -> int:
    if request.depth < 0:
        raise invalid("depth", f"is {request.depth}, and must not be negative")
    limits.check("context_depth", request.depth, "depth")
    return request.depth if request.HasField("depth") else 1
