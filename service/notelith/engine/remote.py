"""Names that lead into a source which this node of a cluster does not hold."""

import re

from notelith.engine.view import View
from notelith.v1.graph_service_pb2 import TraverseResponse
from notelith.v1.note_pb2 import UnresolvedLink
from notelith.v1.note_service_pb2 import GetNoteResponse

# The forms in which the kernel reads a source before a name.
_SOURCE = re.compile(r"memory://([^/: ]+)(?:/|::).|([^/: ]+)(?: *::.|:[^ :])")


def source_in(view: View, name: str) -> str:
    """Empty unless the name begins with a source that exists elsewhere."""
    if view.store.held_sources and (found := _SOURCE.match(name)):
        source = found[1] or found[2]
        if len(source) <= 64 and not view.holds(source) and view.find_source(source):
            return source
    return ""


def marked(view: View, links: list[UnresolvedLink]) -> list[UnresolvedLink]:
    for link in links if view.store.held_sources else ():
        link.remote_source = source_in(view, link.target)
    return links


def marked_walk(view: View, serialised: bytes) -> bytes:
    if not view.store.held_sources:
        return serialised
    reply = TraverseResponse.FromString(serialised)
    marked(view, [*reply.unresolved])
    return reply.SerializeToString()


def marked_note(view: View, serialised: bytes) -> bytes:
    if not view.store.held_sources:
        return serialised
    reply = GetNoteResponse.FromString(serialised)
    for relation in reply.parsed.relations:
        if not relation.HasField("target_note"):
            relation.remote_source = source_in(view, relation.target)
    return reply.SerializeToString()
