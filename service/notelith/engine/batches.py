"""Several writes as one revision."""

from notelith.engine import writes
from notelith.engine.change import Change, Drafts
from notelith.engine.validation import judge
from notelith.engine.view import Views
from notelith.model import limits
from notelith.model.errors import NotelithError, invalid
from notelith.v1.note_service_pb2 import (
    BatchWriteRequest,
    BatchWriteResponse,
    Operation,
    OperationResult,
)


def prepare(views: Views, request: BatchWriteRequest, drafts: Drafts) -> BatchWriteRequest:
    limits.check("batch_operations", len(request.operations), "the number of operations")
    with views.open() as view:
        for operation in request.operations:
            if operation.HasField("write"):
                writes.draft_ahead(view, operation.write, drafts)
    return request


def batch_write(change: Change, request: BatchWriteRequest) -> BatchWriteResponse:
    reply = BatchWriteResponse()
    for at, operation in enumerate(request.operations):
        try:
            reply.results.append(_run(change, operation))
        except NotelithError as error:
            message, metadata = f"operation {at}: {error.message}", error.metadata
            raise NotelithError(
                error.reason, message, error.findings, **metadata, operation=at
            ) from None
    reply.findings.extend(judge(change, list(dict.fromkeys(change.entry.ids))))
    return reply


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
        case _:
            return OperationResult(delete=writes.delete_note(change, request))
