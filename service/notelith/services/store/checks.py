"""Checking and repairing a store by rebuilding its derived data in a second store."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.engine.change import REDERIVE_NOTES, Change
from notelith.engine.view import View
from notelith.store import audit, builder
from notelith.store import repair as mending
from notelith.store.audit import Harm
from notelith.store.environment import Store
from notelith.store.raw import in_time
from notelith.store.transaction import Transaction
from notelith.v1.store_service_pb2 import CheckStoreRequest, CheckStoreResponse


def check_store(view: View, _: CheckStoreRequest) -> CheckStoreResponse:
    """Audit the store, and compare its derived data with a rebuild. Changes nothing."""
    return examine(view)[0]


def examine(view: View) -> tuple[CheckStoreResponse, bool]:
    """Audit the source records, rebuild a scratch store from them alone, and compare.

    Also returns whether a repair would do any good.
    """
    faults = audit.audit(view.store, view.call)
    reply = CheckStoreResponse(revision=view.revision, problems=dict.fromkeys(map(str, faults)))
    reply.repairable = all(fault.harm is not Harm.PRESENT for fault in faults)
    if reply.repairable:
        with view.store.scratch() as scratch, _noting_damage(reply):
            scratch.write(partial(Transaction.add_verbs, verbs=view.snapshot.verbs()))
            _rebuild(view, scratch)
            with scratch.read(Call()) as rebuilt:
                reply.note_count = rebuilt.note_count()
                problems, reply.edge_count = view.graph.compare(rebuilt.graph)
                reply.problems.extend(problems)
    reply.ok = not reply.problems
    lost = {str(fault) for fault in faults if fault.harm is not Harm.MENDABLE}
    return reply, reply.repairable and not lost.issuperset(reply.problems)


def repair(store: Store, call: Call) -> None:
    """Replace the data file with one whose graph is rebuilt. Outside a cluster, adds a revision."""

    def finish(new: Transaction) -> None:
        mending.restore_past(store, new)
        if new.membership():
            # In a cluster, revisions come from the shared log, so a local repair adds none.
            return
        change = Change(store, new, call, "RepairStore", {})
        # Followers learn that any note's type and edges may have changed.
        change.entry.sources = {source.name: source for source in new.sources()}
        change.finish()

    def make(old: Transaction, successor: Path) -> None:
        builder.build(successor, in_time(mending.truth(store), call))
        with closing(Store(successor)) as new:
            _rebuild(View(store, old, call), new)
            new.write(finish)

    store.replace(make)


def _rebuild(view: View, target: Store) -> None:
    rules = [view.rules(source) for source in view.sources()]
    end = view.snapshot.state.next_id

    def derive(first: int, txn: Transaction) -> None:
        txn.graph.rederive(view.graph, range(first, min(first + REDERIVE_NOTES, end)), rules, 1)

    for first in range(1, end, REDERIVE_NOTES):
        target.write(partial(derive, first))


@contextmanager
def _noting_damage(reply: CheckStoreResponse) -> Iterator[None]:
    try:
        yield
    except NotelithError as error:
        if error.reason not in (Reason.INTERNAL, Reason.STORE_DAMAGED):
            raise
        reply.problems.append(error.message)
    except BaseException as error:
        # A block of the wrong size makes the kernel panic, and PyO3 does not export that class.
        if not (isinstance(error, audit.UNREADABLE) or type(error).__name__ == "PanicException"):
            raise
        reply.problems.append("a record of the graph or of a pack cannot be read")
