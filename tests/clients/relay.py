"""A proxy in front of a real server, which records calls and breaks those that it is told to."""

from concurrent.futures import ThreadPoolExecutor

import grpc
from google.protobuf.json_format import MessageToDict
from google.protobuf.message_factory import GetMessageClass
from google.rpc.error_details_pb2 import ErrorInfo
from google.rpc.status_pb2 import Status

from notelith.rpc import descriptors as catalog

RPCS = {f"{s.name}/{rpc.name}": rpc for s in catalog.services() for rpc in s.methods}
READ_STREAM = "ReadService/ReadStream"
_SIZES = [("grpc.max_receive_message_length", -1)]
# gRPC gives a call without a deadline centuries.
_NO_DEADLINE_SECONDS = 1e6


class Relay(grpc.GenericRpcHandler):
    """Each of `faults` is spent on the next call of its `method`.

    It starts as a server too old for read streams, so that each read is a call that it can break.
    """

    def __init__(self, upstream):
        self.calls, self.faults = [], []
        self.knows_read_streams = False
        options = [*_SIZES, ("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        self._channel = grpc.insecure_channel(upstream, options)
        self._threads = ThreadPoolExecutor(8)
        self._server = grpc.server(self._threads, [self], options=_SIZES)
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()

    def close(self):
        self._server.stop(None).wait()
        self._channel.close()
        self._threads.shutdown()

    def service(self, details):
        # On the wire, every kind of call is a pair of streams.
        return grpc.stream_stream_rpc_method_handler(
            lambda requests, context: self._pass_on(details.method, requests, context)
        )

    def _pass_on(self, path, requests, context):
        method = path.removeprefix("/notelith.v1.")
        headers = [(k, v) for k, v in context.invocation_metadata() if k != "user-agent"]
        call = {"method": method, "headers": dict(headers), "requests": [], "most_unanswered": 0}
        call["has_deadline"] = context.time_remaining() < _NO_DEADLINE_SECONDS
        self.calls.append(call)
        answered = 0

        def recorded():
            kind = GetMessageClass(RPCS[method].input_type)
            try:
                for request in requests:
                    message = kind.FromString(request)
                    call["requests"] += [MessageToDict(message, preserving_proto_field_name=True)]
                    unanswered = len(call["requests"]) - answered
                    call["most_unanswered"] = max(call["most_unanswered"], unanswered)
                    yield request
            except grpc.RpcError:
                return

        fault = next((fault for fault in self.faults if fault["method"] == method), {})
        if fault:
            self.faults.remove(fault)
            if "after_replies" not in fault:
                next(recorded(), None)
                _refuse(context, fault)
        if method == READ_STREAM and not self.knows_read_streams:
            _refuse(context, {"code": "UNIMPLEMENTED"})
        replies = self._channel.stream_stream(path)(recorded(), metadata=headers)
        context.add_callback(replies.cancel)
        try:
            for reply in replies:
                if answered == fault.get("after_replies"):
                    _refuse(context, fault)
                answered += 1
                yield reply
        except grpc.RpcError as failure:
            context.set_trailing_metadata(failure.trailing_metadata() or ())
            context.abort(failure.code(), failure.details())


def _refuse(context, fault):
    code = grpc.StatusCode[fault.get("code", "UNAVAILABLE")]
    status = Status(code=code.value[0], message=fault.get("message", "refused by the relay"))
    if "reason" in fault:
        status.details.add().Pack(ErrorInfo(reason=fault["reason"], domain="notelith.dev"))
        context.set_trailing_metadata([("grpc-status-details-bin", status.SerializeToString())])
    context.abort(code, status.message)
