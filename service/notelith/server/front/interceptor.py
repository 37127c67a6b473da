"""What surrounds every handler: admission, a status for whatever it raises, metrics and traces."""

import logging
from collections.abc import Awaitable, Callable
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeAlias

import grpc
from google.protobuf.descriptor import MethodDescriptor

from notelith.core.calls import NO_TRACE, Trace
from notelith.core.errors import NotelithError
from notelith.rpc import status
from notelith.rpc.address import REQUEST_ID_HEADER
from notelith.server.front.admission import Admission, Admitted
from notelith.server.front.authentication import Context
from notelith.server.logs import log
from notelith.server.shared_metrics import Tally

if TYPE_CHECKING:
    from notelith.server.spans import Spans

Work: TypeAlias = Callable[[Admitted], Awaitable[bytes | None]]
# It returns a unary call's reply, and None for a stream or a caller who has gone.
Answer: TypeAlias = Callable[[object, Context], Awaitable[bytes | None]]

_NUMBERS = {code: code.value[0] for code in grpc.StatusCode}
_OK, _CANCELLED = grpc.StatusCode.OK, grpc.StatusCode.CANCELLED


class Transport(NamedTuple):
    """A way in: its name for logs and traces, and how it ends a call with an error."""

    name: str
    refuse: Callable[[Any, NotelithError, Trace], Awaitable[NoReturn]]


def intercepted(
    method: MethodDescriptor,
    work: Work,
    admission: Admission,
    spans: "Spans | None",
    transport: Transport,
) -> Answer:
    """Wrap `work` with admission, error statuses, metrics and tracing."""
    name, is_stream = method.name, method.server_streaming
    path = f"{method.containing_service.full_name}/{name}"
    count = Tally(admission.front, name).add
    logs_calls = log.isEnabledFor(logging.DEBUG)

    async def answer(_: object, context: Context) -> bytes | None:
        began, code = perf_counter(), _CANCELLED
        admitted = Admitted(admission, context, is_stream)
        trace = admitted.envelope.trace
        if spans:
            headers = dict(context.invocation_metadata() or ())
            span, trace = spans.begin(transport.name, path, headers, trace)
            admitted.envelope = admitted.envelope._replace(trace=trace)
        try:
            with admitted:
                reply = await work(admitted)
            code = _OK
            return reply
        except grpc.aio.BaseError:
            # The client has gone, and there is nobody to tell.
            return None
        except Exception as error:
            refusal = status.as_refusal(error, name, trace)
            code = grpc.StatusCode[refusal.reason.status]
            # Its frames hold the call's messages, in a cycle that would wait for the collector.
            refusal.__traceback__ = refusal.__context__ = refusal.__cause__ = None
        finally:
            seconds = perf_counter() - began
            if code is _CANCELLED and _is_late(context):
                code = grpc.StatusCode.DEADLINE_EXCEEDED
            count(_NUMBERS[code], seconds)
            if spans:
                spans.end(span, code)
            if logs_calls:
                fields = {"method": name, "code": code.name, "seconds": round(seconds, 6)}
                log.debug("call", extra=fields | {"peer": admitted.peer} | trace.fields())
        await admitted.settle()
        return await transport.refuse(context, refusal, trace)

    return answer


async def abort(
    context: "grpc.aio.ServicerContext[bytes, bytes]",
    refusal: NotelithError,
    trace: Trace = NO_TRACE,
) -> NoReturn:
    """End a gRPC call with an error's status code, and its details in the trailers."""
    rich = status.encode(refusal)
    trailers: list[tuple[str, str | bytes]] = [(status.DETAILS_TRAILER, rich.SerializeToString())]
    if trace.request_id:
        trailers.append((REQUEST_ID_HEADER, trace.request_id))
    await context.abort(grpc.StatusCode[refusal.reason.status], rich.message, (*trailers,))


async def _raise(_: object, refusal: NotelithError, __: Trace) -> NoReturn:
    raise refusal


GRPC = Transport("grpc", abort)
# The HTTP layer catches the error, and answers in the form that the request had.
CONNECT = Transport("connectrpc", _raise)


def _is_late(context: Context) -> bool:
    """Whether a cancelled call had reached its deadline.

    A client cancels at its deadline, which is a little before the one that we were sent.
    """
    remaining = context.time_remaining()
    return remaining is not None and remaining < 0.02
