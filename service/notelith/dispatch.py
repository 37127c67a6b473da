"""The `Engine`, which runs RPC handlers on a store: serialised requests in, replies out."""

import hashlib
import logging
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

from google.protobuf.message import DecodeError

from notelith._native import ReadBatch, ReadStep
from notelith.core import limits
from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.garbage import without_collection
from notelith.core.names import shown
from notelith.engine import methods
from notelith.engine.change import Change, Drafts
from notelith.engine.methods import Kind, Method
from notelith.engine.scripts import Script
from notelith.engine.view import View, Views
from notelith.lookup import source_packs
from notelith.registry import METHODS, RPCS
from notelith.services.store import status
from notelith.store.environment import STORE_ERRORS, Store
from notelith.store.journal import Answer
from notelith.store.transaction import Transaction
from notelith.v1.note_pb2 import Note

T = TypeVar("T")

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Job:
    """A write request that has been decoded and prepared, and is ready to commit."""

    method: str
    call: Call
    request: Any = None
    drafts: Drafts = field(default_factory=dict)
    # An error found while preparing, before the write lock was taken.
    refusal: NotelithError | None = None


class _Rehearsed(Exception):
    """Raised to roll back a `validate_only` write. Its argument is the serialised reply."""


class SharedLog(Protocol):
    """A cluster's commit log, which puts the writes of all its nodes in one order."""

    def write(self, store: Store, work: Callable[[Transaction], T]) -> T:
        """Like `Store.write`, but on the cluster's newest state. `work` may be retried."""


class Engine:
    """Opens a store and dispatches each call to its handler in `registry.py`."""

    def __init__(self, folder: Path, log: SharedLog | None = None) -> None:
        self.store = Store(folder)
        self._log = log
        # A state that cannot be read is reported now, and not by the first call.
        self.revision()

    def _maintain(self, work: Callable[[Transaction], None]) -> None:
        """Run a startup write. A damaged note only logs a warning, so the store still opens."""
        try:
            self.store.write(work)
        except NotelithError as error:
            if error.reason is not Reason.STORE_DAMAGED or "id" not in error.metadata:
                raise
            log.warning("the notes were not derived again: %s", error.message)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the store."""
        self.store.close()

    def revision(self) -> int:
        """Return the latest committed revision."""
        with self.store.read(Call()) as snapshot:
            return snapshot.state.revision

    def start_serving(self) -> None:
        """Clear stale LMDB readers and, unless on a cluster node, apply the active packs."""
        self.store.clear_stale_readers()

        def apply_packs(txn: Transaction) -> None:
            change = self._change(txn, "Serve")
            for source in txn.sources():
                source_packs.apply_active_pack(change, source.name)
            change.finish()

        if self.store.held_sources is None:
            self._maintain(apply_packs)

    def read(self, method: str, request: bytes, call: Call) -> bytes:
        """Run a read on one snapshot. For a scan, run one step: see `methods.scan`."""
        found = METHODS[method]
        if found.kind is Kind.SCAN:
            cursor, request = methods.split_parts(request)
            return methods.join_parts(self._step(found, cursor, request, call))
        message = _decode(found, request)
        with self.store.read(call) as snapshot:
            reply = found.handler(View(self.store, snapshot, call), message)
        return reply if isinstance(reply, bytes) else reply.SerializeToString()

    def read_some(self, batch: ReadBatch, call: Call, waited_ms: int) -> ReadStep:
        """Run one step of a batch of reads, on one snapshot."""
        with self.store.read(call) as snapshot:
            view = View(self.store, snapshot, call)
            step: ReadStep = METHODS["ReadStream"].handler(view, batch, waited_ms)
        return step

    def stream(self, method: str, request: bytes, call: Call) -> Iterator[bytes | None]:
        """Yield a stream's replies. None means that no more come until the revision changes."""
        found = METHODS[method]
        if found.kind is Kind.SCAN:
            cursor = b""
            while True:
                cursor, *replies = self._step(found, cursor, request, call)
                yield from replies
                if not cursor:
                    return
        for reply in found.handler(Views(self.store, call), _decode(found, request)):
            yield None if reply is None else reply.SerializeToString()

    def _step(self, scan: Method, cursor: bytes, request: bytes, call: Call) -> list[bytes]:
        message = _decode(scan, request)
        with self.store.read(call) as snapshot:
            cursor, replies = scan.handler(View(self.store, snapshot, call), message, cursor)
        return [cursor, *(r if isinstance(r, bytes) else r.SerializeToString() for r in replies)]

    def script(self, method: str, request: bytes) -> Script[Any]:
        """Create the generator of a script RPC, for the caller to run with `scripts.drive`."""
        limits.check("message_bytes", len(request), "the request's size")
        script: Script[Any] = METHODS[method].handler(_decode(METHODS[method], request))
        return script

    def prepare(self, method: str, request: bytes, call: Call) -> Job:
        """Decode a write and do the work that needs no write lock. Any thread may call it.

        A `NotelithError` is not raised, but kept in the job for `commit` to return.
        """
        found, job = METHODS[method], Job(method, call)
        try:
            if method in RPCS:
                limits.check("message_bytes", len(request), "the request's size")
            with without_collection():
                job.request = _decode(found, request)
            if found.prepare:
                job.request = found.prepare(Views(self.store, call), job.request, job.drafts)
        except NotelithError as refusal:
            job.refusal = refusal
        return job

    def commit(self, jobs: Sequence[Job]) -> list[bytes | NotelithError]:
        """Commit jobs in one durable transaction. Each has its own revision, and fails alone."""

        def run_all(txn: Transaction) -> list[bytes | NotelithError]:
            if self._log is None and txn.membership():
                message = (
                    f"the store {self.store.folder} belongs to a cluster: write through a node "
                    "(serve --log), or take it out with `notelith cluster leave`"
                )
                raise NotelithError(Reason.STORE_IN_CLUSTER, message)
            outcomes = [job.refusal or self._run(txn, job) for job in jobs]
            status.trim_if_due(txn)
            return outcomes

        try:
            with without_collection():
                if self._log:
                    return self._log.write(self.store, run_all)
                return self.store.write(run_all)
        except NotelithError as error:
            return [error] * len(jobs)

    def _change(self, txn: Transaction, operation: str) -> Change:
        return Change(self.store, txn, Call(actor="notelith", local=True), operation, {})

    def _run(self, txn: Transaction, job: Job) -> bytes | NotelithError:
        if job.call.deadline is not None and time.time() > job.call.deadline:
            return NotelithError(Reason.DEADLINE_EXCEEDED, "the deadline passed")
        try:
            with txn.nested(job.call):
                return self._answer(Change(self.store, txn, job.call, job.method, job.drafts), job)
        except _Rehearsed as rehearsed:
            return bytes(rehearsed.args[0])
        except NotelithError as refusal:
            is_damage = refusal.reason is Reason.STORE_DAMAGED
            return txn.under(job.call).screened(refusal) if is_damage else refusal
        except STORE_ERRORS:
            raise
        except Exception as error:
            # One job's fault must not cost the others in its group their commit.
            log.exception("%s failed", job.method, extra=job.call.trace.fields())
            return NotelithError(Reason.INTERNAL, f"{job.method} failed: {type(error).__name__}")

    def _answer(self, change: Change, job: Job) -> bytes:
        txn, request = change.txn, job.request
        request_id = getattr(request, "request_id", "")
        # Request ids are scoped by token, or one token could get another's cached reply.
        key = f"{job.call.grant.name if job.call.grant else ''} {request_id}"
        if request_id:
            limits.check("request_id_bytes", len(request_id.encode()), "request_id's length")
            digest = hashlib.sha256(job.method.encode())
            digest.update(request.SerializeToString(deterministic=True))
            if answer := txn.answer(key, change.time):
                if answer.request_hash != digest.digest():
                    message = f"the request id {shown(request_id)} was used for another request"
                    raise NotelithError(Reason.REQUEST_ID_REUSED, message)
                return answer.reply

        reply = METHODS[job.method].handler(change, request)
        rehearsal = getattr(request, "validate_only", False)
        if not rehearsal:
            change.finish()
        reply.revision = txn.state.revision
        serialised: bytes = reply.SerializeToString()
        if rehearsal:
            raise _Rehearsed(serialised)
        if request_id:
            if isinstance(note := getattr(reply, "note", None), Note) and note.id:
                note.content, note.data = "", b""
            txn.add_answer(key, Answer(change.time, digest.digest(), reply.SerializeToString()))
        return serialised


def one_ahead(batches: Iterator[T]) -> Generator[T, None, None]:
    """Prefetch: another thread prepares the next batch while the caller commits this one."""
    from concurrent.futures import ThreadPoolExecutor  # Slow to load, and only needed here.

    with ThreadPoolExecutor(max_workers=1) as reader:
        ahead = reader.submit(lambda: next(batches, None))
        while (batch := ahead.result()) is not None:
            ahead = reader.submit(lambda: next(batches, None))
            yield batch


def _decode(method: Method, request: bytes) -> Any:
    try:
        return method.decode(request)
    except DecodeError as error:
        raise invalid("request", f"cannot be decoded: {error}") from None
