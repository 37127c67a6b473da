"""One OpenTelemetry span for each call, sent by OTLP over HTTP. It needs the extra `tracing`."""

import os
from collections.abc import Mapping

import grpc
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Span, SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from notelith import _native
from notelith.core.calls import Trace

# OpenTelemetry's conventions count these against the server, and the others against the caller.
_SERVER_FAULTS = {"UNKNOWN", "DEADLINE_EXCEEDED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS"}


class Spans:
    """A process's exporter. Its endpoint, headers and sampler come from the `OTEL_*` variables."""

    def __init__(self) -> None:
        name = os.environ.get("OTEL_SERVICE_NAME") or "notelith"
        resource = Resource.create({"service.name": name, "service.version": _native.VERSION})
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("notelith")
        self._propagator = TraceContextTextMapPropagator()

    def begin(
        self, system: str, method: str, headers: Mapping[str, str], trace: Trace
    ) -> tuple[Span, Trace]:
        """Start a call's span, under its caller's. Returns it, and the ids for the call's log."""
        attributes = {
            "rpc.system.name": system,
            "rpc.method": method,
            "notelith.request_id": trace.request_id,
        }
        parent = self._propagator.extract(headers)
        span = self._tracer.start_span(method, parent, SpanKind.SERVER, attributes)
        ids = span.get_span_context()
        return span, Trace(trace.request_id, f"{ids.trace_id:032x}", f"{ids.span_id:016x}")

    def end(self, span: Span, code: grpc.StatusCode) -> None:
        """End a call's span. It gets no error's message, which may quote a note."""
        span.set_attribute("rpc.response.status_code", code.name)
        if code.name in _SERVER_FAULTS:
            span.set_status(StatusCode.ERROR)
        span.end()

    def close(self) -> None:
        """Send the spans that are still waiting."""
        self._provider.shutdown()
