"""The RPCs that the query log records. Their calls to one another are not recorded."""

import logging
import time
from dataclasses import dataclass
from typing import Any

from notelith.context import query_log
from notelith.engine.methods import Kind, Method
from notelith.engine.packs import active_pack
from notelith.engine.view import View
from notelith.model import limits
from notelith.model.names import id_number, source_name

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Logged:
    name: str
    # What answers it, without recording it.
    method: Method
    # The request's field that has the caller's words, and the reply's that has the hits.
    text_field: str
    hits_field: str

    def __call__(self, view: View, request: Any) -> Any:
        reply = self.method.handler(view, request)
        if query_log.is_on(view.store.folder):
            try:
                query_log.append(view.store.folder, self.entry(view, request, reply))
            except OSError as error:
                log.warning("cannot add to the query log: %s", error.strerror)
        return reply

    def entry(self, view: View, request: Any, reply: Any) -> query_log.Entry:
        hits = getattr(reply, self.hits_field)
        by_line = getattr(request, "observations", False)
        if request.all_sources:
            sources = {source.name for source in view.sources()}
        else:
            asked = getattr(request, "sources", ()) or [request.source]
            sources = {*map(source_name, asked), *(hit.source for hit in hits)}
        fits = request.ByteSize() <= limits.ALL["logged_request_bytes"]
        return query_log.Entry(
            time.time_ns(),
            self.name,
            request.SerializeToString() if fits else None,
            view.revision,
            {name: active_pack(view, name, request.pack).identity for name in sorted(sources)},
            [(id_number(hit.id) or 0, hit.line if by_line else 0) for hit in hits],
        )


def _logged(name: str, file: str, handler: str, text_field: str, hits_field: str) -> Logged:
    method = Method(f"v1.{file}_pb2.{name}Request", Kind.LONG_READ, handler)
    return Logged(name, method, text_field, hits_field)


search = _logged("Search", "search_service", "search.searching.search", "query", "hits")
build_context = _logged(
    "BuildContext", "context_service", "context.building.build_context", "query", "notes"
)
find_experts = _logged(
    "FindExperts", "context_service", "context.experts.find_experts", "topic", "experts"
)

BY_NAME = {each.name: each for each in (search, build_context, find_experts)}
