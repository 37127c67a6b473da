"""Several writes as one revision."""

from collections import defaultdict
from collections.abc import Iterator

from notelith.core import limits
from notelith.core.errors import NotelithError, invalid
from notelith.engine.change import Change, Drafts
from notelith.engine.view import Views
from notelith.services.note import edits, moves, writes
from notelith.services.schema.validation import findings_of, judge
from notelith.v1.finding_pb2 import Finding
from notelith.v1.note_service_pb2 import (
    BatchWriteRequest,
    BatchWriteResponse,
    Operation,
    OperationResult,
)


def prepare(views: Views, request: BatchWriteRequest, drafts: Drafts) -> BatchWriteRequest:
    """Check the batch's size, and parse its writes before the write lock is taken."""
    limits.check("batch_operations", len(request.operations), "the number of operations")
    with views.open() as view:
        for operation in request.operations:
            view.call.check_deadline()
            if operation.HasField("write"):
                writes.draft_ahead(view, operation.write, drafts)
    return request


def batch_write(change: Change, request: BatchWriteRequest) -> BatchWriteResponse:
    """Apply writes, edits, moves and deletes as one revision. If one fails, none is applied."""
    reply = BatchWriteResponse()
    for at, operation in enumerate(request.operations):
        try:
            reply.results.append(_run(change, operation))
        except NotelithError as error:
            message, metadata = f"operation {at}: {error.message}", error.metadata
            raise NotelithError(
                error.reason, message, error.findings, **metadata, operation=at
            ) from None
    reply.findings.extend(_findings(change, request, reply))
    return reply


def _findings(
    change: Change, request: BatchWriteRequest, reply: BatchWriteResponse
) -> Iterator[Finding]:
    """Validate the batch's notes as single writes would.

    Notes with rewritten links are not validated, and a `path_only` move is reported on but never
    refused.
    """
    judged: dict[int, bool] = {}
    changed = set(change.entry.ids)
    for operation, result in zip(request.operations, reply.results, strict=True):
        id = writes.number_of(getattr(result, result.WhichOneof("kind") or "").note)
        if id in changed:
            judged[id] = judged.get(id, False) or not operation.move.path_only
    yield from judge(change, [id for id in judged if judged[id]])
    reported = defaultdict(list)
    for id in judged:
        if not judged[id] and (source := change.graph.source_of(id)):
            reported[source].append(id)
    for source, ids in reported.items():
        yield from findings_of(change, change.source(source), ids)


def _run(change: Change, operation: Operation) -> OperationResult:
    kind = operation.WhichOneof("kind")
    if kind is None:
        raise invalid("kind", "is missing: give a write, edit, move or delete")
    request = getattr(operation, kind)
    if request.request_id or request.validate_only:
        raise invalid(kind, "sets request_id or validate_only, which belong to the whole batch")
    match kind:
        case "write":
            return OperationResult(write=writes.write(change, request, content=False))
        case "edit":
            return OperationResult(edit=edits.edit(change, request, content=False))
        case "move":
            return OperationResult(move=moves.move(change, request, content=False))
        case _:
            return OperationResult(delete=writes.delete_note(change, request))
