"""The kernel's share of a batch of reads. The server runs the stream: `front/read_streams.py`."""

from contextlib import suppress

from notelith._native import ReadBatch, ReadStep
from notelith.core import limits
from notelith.core.errors import NotelithError
from notelith.core.times import now_ms
from notelith.engine.view import View
from notelith.lookup.source_packs import active_pack
from notelith.schema.ontology import ontology_of

_DEFAULTS = (
    limits.DEFAULT_PAGE_SIZE,
    limits.ALL["traversal_depth"],
    limits.DEFAULT_MAX_NODES,
    limits.DEFAULT_EDGES_PER_NODE,
)


def read_stream(view: View, batch: ReadBatch, waited_ms: int) -> ReadStep:
    """Take reads off the front of a batch, and answer those that the kernel can."""
    sources = {}
    # A node that lacks some sources marks the links into them, which only the handlers do.
    for name in () if view.store.held_sources else batch.sources():
        # The read's own handler reports the error.
        with suppress(NotelithError):
            source = view.source(name)
            rules, ontology = view.rules(source), ontology_of(active_pack(view, source.name))
            sources[name] = rules, (rules, ontology.native, now_ms()) if ontology else None
    return batch.step(view.graph, sources, _DEFAULTS, view.revision, waited_ms)
