"""The store as a whole: its status, and deriving it again for a new version."""

from notelith import _native
from notelith.core import limits
from notelith.engine.view import View
from notelith.services.store.retention import retention_of
from notelith.store.tables import FORMAT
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
