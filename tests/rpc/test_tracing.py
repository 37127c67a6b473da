"""Request ids and trace context, in the log and as OpenTelemetry spans."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from notelith.server import tracing
from notelith.v1.note_service_pb2 import GetNoteRequest
from support import web
from support.servers import Server

OPTIONS = ["--http", ":0", "--log-level", "debug"]
TRACE, SPAN = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
PARENT = f"00-{TRACE}-{SPAN}-01"


def call_both(server):
    """Fail a Get on each transport, and return the request ids that come back."""
    reply = web.call(server.url, "GetNote", {"ref": "zebra"}, x_request_id="w", traceparent=PARENT)
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        get = channel.unary_unary(web.path_of("GetNote"), GetNoteRequest.SerializeToString)
        with pytest.raises(grpc.RpcError) as caught:
            get(
                GetNoteRequest(ref="zebra"),
                metadata=[("x-request-id", "g"), ("traceparent", PARENT)],
            )
    return reply.headers["x-request-id"], dict(caught.value.trailing_metadata())["x-request-id"]


def logged_calls(server):
    records = map(json.loads, server.log.splitlines())
    return {record["request_id"]: record for record in records if record["message"] == "call"}


def test_a_calls_ids_reach_the_log_on_both_transports(tmp_path):
    with Server(tmp_path / "store", options=OPTIONS) as server:
        assert call_both(server) == ("w", "g")
        made = web.call(server.url, "GetStatus", x_request_id="a b").headers["x-request-id"]
    calls = logged_calls(server)
    assert calls.keys() == {"w", "g", made}
    assert [(calls[id]["trace_id"], calls[id]["span_id"]) for id in "wg"] == [(TRACE, SPAN)] * 2
    assert "trace_id" not in calls[made]


@pytest.mark.parametrize(
    ("header", "is_valid"),
    [
        (f"01-{TRACE}-{SPAN}-01-later", True),
        (f"00-{TRACE}-{SPAN}-01-later", False),
        (f"ff-{TRACE}-{SPAN}-01", False),
        (f"00-{'0' * 32}-{SPAN}-01", False),
        (f"00-{TRACE}-{'0' * 16}-01", False),
        (PARENT.upper(), False),
    ],
)
def test_a_malformed_traceparent_is_ignored(header, is_valid):
    assert tracing.read({"traceparent": header}).trace_id == (TRACE if is_valid else "")


def test_spans_are_exported_under_their_callers(tmp_path):
    received = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(self.rfile.read(int(self.headers["content-length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        endpoint = f"http://127.0.0.1:{collector.server_port}"
        env = os.environ | {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint, "no_proxy": "127.0.0.1"}
        with Server(tmp_path / "store", env=env, options=OPTIONS) as server:
            call_both(server)
        collector.shutdown()
    exported = ExportTraceServiceRequest.FromString(b"".join(received))
    spans = [
        s for each in exported.resource_spans for scope in each.scope_spans for s in scope.spans
    ]
    told = {(span.name, span.trace_id.hex(), span.parent_span_id.hex()) for span in spans}
    assert told == {("notelith.v1.NoteService/GetNote", TRACE, SPAN)}
    assert [span.span_id.hex() for span in spans] == [
        c["span_id"] for c in logged_calls(server).values()
    ]
    assert "NOT_FOUND" in str(exported)
    assert "zebra" not in str(exported)
