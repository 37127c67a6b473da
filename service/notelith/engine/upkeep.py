"""The store as a whole: its status, and deriving it again to check or upgrade it."""

from functools import partial

from notelith import _native
from notelith.engine.change import REDERIVE_NOTES, Change
from notelith.engine.retention import retention_of
from notelith.engine.view import View
from notelith.model import limits
from notelith.model.calls import Call
from notelith.model.errors import NotelithError, Reason
from notelith.store.tables import DERIVATION, FORMAT
from notelith.store.transaction import Transaction
from notelith.v1.store_service_pb2 import (
    CheckStoreRequest,
    CheckStoreResponse,
    GetStatusRequest,
    GetStatusResponse,
)


def get_status(view: View, _: GetStatusRequest) -> GetStatusResponse:
    return GetStatusResponse(
        version=_native.VERSION,
        store_id=view.store.id,
        format=FORMAT,
        revision=view.revision,
        oldest_revision=view.snapshot.state.oldest_revision,
        note_count=view.snapshot.note_count(),
        retention=retention_of(view.snapshot.settings()),
        limits=limits.ALL,
    )


def check_store(view: View, _: CheckStoreRequest) -> CheckStoreResponse:
    """Rebuild in a scratch store from the versions alone, and compare."""
    rules = [view.rules(source) for source in view.sources()]
    end = view.snapshot.state.next_id
    reply = CheckStoreResponse(revision=view.revision)

    def rebuild(first: int, txn: Transaction) -> None:
        txn.graph.rederive(view.graph, range(first, min(first + REDERIVE_NOTES, end)), rules, 1)

    with view.store.scratch() as scratch:
        try:
            scratch.write(lambda txn: txn.add_verbs(view.snapshot.verbs()))
            for first in range(1, end, REDERIVE_NOTES):
                scratch.write(partial(rebuild, first))
            with scratch.read(Call()) as rebuilt:
                problems, reply.edge_count = view.graph.compare(rebuilt.graph)
                reply.note_count = rebuilt.note_count()
        except NotelithError as error:
            if error.reason is not Reason.INTERNAL:
                raise
            problems = [error.message]
    reply.problems.extend(problems)
    reply.ok = not problems
    return reply


def derive_again(change: Change) -> None:
    """Bring a store to this version's derivation, unless another process just has."""
    txn = change.txn
    if txn.state.derivation != DERIVATION:
        # As an ordinary change, so that edges which stay the same keep their place in history.
        sources = txn.sources()
        change.rederive(range(1, txn.state.next_id), sources)
        change.entry.sources = {source.name: source for source in sources}
        txn.set_state(txn.state._replace(derivation=DERIVATION))
        change.finish()
