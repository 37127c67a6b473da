"""What surrounds every handler: admission, a status for whatever it raises, and the metrics."""

import logging
from collections.abc import Awaitable, Callable
from time import perf_counter
from typing import Any, NoReturn, TypeAlias

import grpc
from google.protobuf.descriptor import MethodDescriptor

from notelith.core.errors import NotelithError
from notelith.rpc import status
from notelith.server.front.admission import Admission, Admitted
from notelith.server.front.authentication import Context
from notelith.server.logs import log
from notelith.server.shared_metrics import Tally

Work: TypeAlias = Callable[[Admitted], Awaitable[bytes | None]]

_NUMBERS = {code: code.value[0] for code in grpc.StatusCode}
_OK, _CANCELLED = grpc.StatusCode.OK, grpc.StatusCode.CANCELLED


def handler(
    method: MethodDescriptor, work: Work, admission: Admission
) -> "grpc.RpcMethodHandler[bytes, bytes]":
    """Wrap `work` as a gRPC handler, with admission, error statuses and metrics.

    To gRPC every request is a stream, which is the same on the wire. So it reads none until `work`
    asks, and a call that is refused for its token or for overload costs no memory.
    """
    name, is_stream = method.name, method.server_streaming
    count = Tally(admission.front, name).add
    logs_calls = log.isEnabledFor(logging.DEBUG)

    async def answer(_: object, context: Context) -> bytes | None:
        began, code = perf_counter(), _CANCELLED
        try:
            admitted = Admitted(admission, context, is_stream)
            with admitted:
                reply = await work(admitted)
            code = _OK
            return reply
        except grpc.aio.BaseError:
            # The client has gone, and there is nobody to tell.
            return None
        except Exception as error:
            refusal = status.as_refusal(error, name)
            code = grpc.StatusCode[refusal.reason.status]
            # Its frames hold the call's messages, in a cycle that would wait for the collector.
            refusal.__traceback__ = refusal.__context__ = refusal.__cause__ = None
        finally:
            seconds = perf_counter() - began
            if code is _CANCELLED and _is_late(context):
                code = grpc.StatusCode.DEADLINE_EXCEEDED
            count(_NUMBERS[code], seconds)
            if logs_calls:
                fields = {"method": name, "code": code.name, "seconds": round(seconds, 6)}
                log.debug("call", extra=fields | {"peer": context.peer()})
        await admitted.settle()
        return await refuse(context, refusal)

    kind: Any = (
        grpc.stream_stream_rpc_method_handler if is_stream else grpc.stream_unary_rpc_method_handler
    )
    made: grpc.RpcMethodHandler[bytes, bytes] = kind(answer)
    return made


async def refuse(context: Context, refusal: NotelithError) -> NoReturn:
    """End a call with an error's status code, and its details in the trailers."""
    rich = status.encode(refusal)
    trailers = ((status.DETAILS_TRAILER, rich.SerializeToString()),)
    await context.abort(grpc.StatusCode[refusal.reason.status], rich.message, trailers)


def _is_late(context: Context) -> bool:
    """Whether a cancelled call had reached its deadline.

    A client cancels at its deadline, which is a little before the one that we were sent.
    """
    remaining = context.time_remaining()
    return remaining is not None and remaining < 0.02
