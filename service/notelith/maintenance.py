"""Compaction and repair, which concern every file in the store's folder."""

from collections.abc import Iterator
from contextlib import contextmanager

from notelith.agent import retrievals
from notelith.context import query_log
from notelith.engine import checking
from notelith.engine.view import View
from notelith.folders import erasing
from notelith.search import extra, following, keywords
from notelith.store import compacting, faults
from notelith.v1 import store_service_pb2 as api


def compact_store(view: View, _: api.CompactStoreRequest) -> api.CompactStoreResponse:
    reply = api.CompactStoreResponse(bytes_before=view.store.file_bytes())
    # The other files come first: the purge stays pending until the last step has been taken.
    if purge := compacting.pending_purge(view.snapshot):
        with _beside_the_data(view):
            query_log.clear(view.store.folder)
            retrievals.drop_purged(view)
            reply.unfinished.extend(erasing.erase_from_ledgers(view))
            _renew_indexes(view)
        reply.after_purge = True
    settled = None if reply.unfinished else purge
    reply.revision = compacting.compact(view.store, view.call, settled)
    reply.bytes_after = view.store.file_bytes()
    return reply


def repair_store(view: View, _: api.RepairStoreRequest) -> api.RepairStoreResponse:
    before, can_mend = checking.examine(view)
    after = before
    if can_mend:
        checking.repair(view.store, view.call)
        with following.latest(view) as now, _beside_the_data(view):
            after = checking.examine(now)[0]
            # They may have been made from what was damaged.
            _renew_indexes(now)
    mended = [problem for problem in before.problems if problem not in after.problems]
    return api.RepairStoreResponse(mended=mended, check=after)


def _renew_indexes(view: View) -> None:
    if not following.index_folder(view).is_dir():
        return
    keywords.catch_up(view, rebuild=True)
    if (file := following.vector_file(view)).exists():
        if extra.installed():
            from notelith.search import vectors

            vectors.follow(view)
        else:
            with following.sole_writer(view, "vectors"):
                for path in file.parent.glob(f"{file.name}*"):
                    path.unlink()


@contextmanager
def _beside_the_data(view: View) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise faults.of_write(error, view.store.folder) from error
