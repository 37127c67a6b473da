"""The store's status, and how much history it keeps."""

from dataclasses import replace

from notelith import _native
from notelith.core import limits
from notelith.core.times import DAY_MS, now_ms
from notelith.engine.change import Change
from notelith.engine.view import View
from notelith.lookup.revisions import last_revision_by
from notelith.store.tables import FORMAT, Settings
from notelith.store.transaction import Transaction
from notelith.v1.store_service_pb2 import (
    GetStatusRequest,
    GetStatusResponse,
    Retention,
    UpdateRetentionRequest,
    UpdateRetentionResponse,
)

# Dropping history sweeps the ended edges, so it waits until it can drop this share of what is
# kept. The sweep then costs each write a constant amount.
_SLACK = 8


def retention_of(settings: Settings) -> Retention:
    """The store's retention settings as a message."""
    return Retention(days=settings.retention_days, revisions=settings.retention_revisions)


def _horizon(txn: Transaction, settings: Settings, revision: int, slack: bool = False) -> int:
    """The oldest revision that must stay readable when the store is at `revision`."""
    days_ms, count = settings.retention_days * DAY_MS, settings.retention_revisions
    if slack:
        days_ms, count = days_ms + days_ms // _SLACK, count + count // _SLACK
    horizons = [revision - count] if count else []
    if days_ms and min(horizons, default=revision) > txn.state.oldest_revision:
        horizons.append(last_revision_by(txn, now_ms() - days_ms))
    return min(horizons, default=0)


def trim_if_due(txn: Transaction) -> None:
    """Drop history beyond the retention limits, once enough has built up to be worth a sweep."""
    settings, state = txn.settings(), txn.state
    if _horizon(txn, settings, state.revision, slack=True) > state.oldest_revision:
        txn.drop_history(_horizon(txn, settings, state.revision))


def update_retention(change: Change, request: UpdateRetentionRequest) -> UpdateRetentionResponse:
    """Set how much history is kept, and drop at once what lies beyond that."""
    txn, asked = change.txn, request.retention
    settings = replace(
        txn.settings(), retention_days=asked.days, retention_revisions=asked.revisions
    )
    change.set_settings(settings)
    revision = change.revision if change.entry.settings else txn.state.revision
    if (horizon := _horizon(txn, settings, revision)) > txn.state.oldest_revision:
        txn.drop_history(horizon)
    return UpdateRetentionResponse(
        retention=retention_of(settings), oldest_revision=txn.state.oldest_revision
    )


def get_status(view: View, _: GetStatusRequest) -> GetStatusResponse:
    """Report the store's version, revisions, note count, retention and limits."""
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
