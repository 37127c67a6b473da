"""The store as a whole: its status, and deriving it again for a new version."""

from notelith import _native
from notelith.engine.change import Change
from notelith.engine.retention import retention_of
from notelith.engine.view import View
from notelith.model import limits
from notelith.store.tables import DERIVATION, FORMAT
from notelith.v1.store_service_pb2 import (
    GetStatusRequest,
    GetStatusResponse,
)


def get_status(view: View, _: GetStatusRequest) -> GetStatusResponse:
    membership = view.snapshot.membership()
    return GetStatusResponse(
        version=_native.VERSION,
        store_id=view.store.id,
        format=FORMAT,
        revision=view.revision,
        oldest_revision=view.snapshot.state.oldest_revision,
        note_count=view.snapshot.note_count(),
        retention=retention_of(view.snapshot.settings()),
        limits=limits.ALL,
        log_id=membership.log_id if membership else "",
        held_sources=filter(view.call.reaches, view.store.held_sources or ()),
    )


def derive_again(change: Change) -> None:
    """Bring a store to this version's derivation, unless another process just has."""
    txn = change.txn
    if txn.state.derivation != DERIVATION:
        # As an ordinary change, so that edges which stay the same keep their place in history.
        sources, is_node = txn.sources(), txn.membership() is not None
        # A node derives for itself, and revisions are the cluster's.
        change.revision -= is_node
        change.rederive(range(1, txn.state.next_id), sources)
        change.entry.sources = {source.name: source for source in sources}
        txn.set_state(txn.state._replace(derivation=DERIVATION))
        if not is_node:
            change.finish()
