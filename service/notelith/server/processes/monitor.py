"""The process that answers `/metrics` and `/ready` over HTTP, so that a scrape holds up no call.

No name of a note, a source or a caller is ever a label.
"""

import os
import shutil
import socket
import sys
import threading
from collections.abc import Iterator
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import accumulate
from pathlib import Path

from google.rpc import code_pb2
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from notelith import _native
from notelith.core.calls import Call
from notelith.dispatch import Engine
from notelith.engine.view import Views
from notelith.registry import RPCS
from notelith.server.children import Parent
from notelith.server.logs import log
from notelith.server.shared_metrics import BOUNDS, Gauge, Load, Tally, Unready
from notelith.services.search import keywords

_MAX_CONNECTIONS = 32
_PATIENCE_SECONDS = 10
_LOADS = {
    Load.CALLS: ("calls_in_progress", "Calls that have begun and not ended, streams included."),
    Load.STREAMS: ("open_streams", "Streams that have begun and not ended."),
    Load.BYTES: ("held_bytes", "Bytes of large requests and replies in hand."),
}


class _Metrics(Collector):
    def __init__(self, engine: Engine, fronts: int) -> None:
        self._store = engine.store
        self._fronts = fronts
        self._reading = threading.Lock()

    def collect(self) -> Iterator[Metric]:
        yield from self._of_calls()
        with self._reading:
            of_store = list(self._of_store())
        yield from of_store
        yield _gauge("ready", "1 while the server is ready for calls.", not Unready.holding())
        for gauge in Gauge:
            if (value := gauge.get()) is not None:
                name, help = gauge.value
                family = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
                yield family(f"notelith_{name}", help, value)
        yield _gauge("build_info", "The version, as a label.", 1, version=_native.VERSION)

    def _of_calls(self) -> Iterator[Metric]:
        calls = CounterMetricFamily(
            "notelith_calls_total", "Calls that have ended.", labels=["method", "code"]
        )
        latency = HistogramMetricFamily(
            "notelith_call_seconds", "From a call's start to its answer.", labels=["method"]
        )
        for rpc in RPCS:
            buckets, seconds, by_code = Tally.total(self._fronts, rpc)
            if any(buckets):
                bounds = [*map(str, BOUNDS), "+Inf"]
                latency.add_metric([rpc], [*zip(bounds, accumulate(buckets), strict=True)], seconds)
            for code, count in enumerate(by_code):
                if count:
                    calls.add_metric([rpc, code_pb2.Code.Name(code)], count)
        yield from (calls, latency)
        for cell, (name, help) in _LOADS.items():
            yield _gauge(name, help, sum(Load.of(front)[cell] for front in range(self._fronts)))

    def _of_store(self) -> Iterator[Metric]:
        with Views(self._store, Call(local=True)).open() as view:
            revision, notes = view.revision, view.snapshot.note_count()
            indexed = keywords.current(view, allow_stale=True).revision
        used, size = self._store.map_use()
        yield _gauge("revision", "The store's revision.", revision)
        yield _gauge("notes", "Notes in the store.", notes)
        lag, help = max(revision - indexed, 0), "Revisions that a follower has yet to reach."
        lags = GaugeMetricFamily("notelith_follower_lag_revisions", help, labels=["follower"])
        lags.add_metric(["search"], lag)
        if (in_log := Gauge.LOG_REVISION.get()) is not None:
            lags.add_metric(["node"], max(in_log - revision, 0))
        yield lags
        yield _gauge("map_used_bytes", "How much of LMDB's map has been written.", used)
        yield _gauge("map_size_bytes", "The size of LMDB's map.", size)
        free = shutil.disk_usage(self._store.folder).free
        yield _gauge("disk_free_bytes", "Room on the store's disk.", free)


def _gauge(name: str, help: str, value: float, **labels: str) -> Metric:
    family = GaugeMetricFamily(f"notelith_{name}", help, labels=list(labels))
    family.add_metric(list(labels.values()), value)
    return family


class _Http(ThreadingHTTPServer):
    def __init__(self, listener: socket.socket, metrics: _Metrics) -> None:
        super().__init__(("", 0), _Page, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.metrics = metrics

    def verify_request(self, *_: object, **__: object) -> bool:
        return threading.active_count() <= _MAX_CONNECTIONS

    def handle_error(self, *_: object, **__: object) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            log.exception("a scrape failed")


class _Page(BaseHTTPRequestHandler):
    server: _Http
    timeout = _PATIENCE_SECONDS

    def do_GET(self) -> None:
        status, path = HTTPStatus.OK, self.path.partition("?")[0]
        if path == "/metrics":
            body = generate_latest(self.server.metrics)
        elif path != "/ready":
            status, body = HTTPStatus.NOT_FOUND, b"there are /metrics and /ready\n"
        elif reasons := Unready.holding():
            status = HTTPStatus.SERVICE_UNAVAILABLE
            body = "".join(f"{reason.value}\n" for reason in reasons).encode()
        else:
            body = b"ready\n"
        self.send_response(status)
        self.send_header("Content-Type", CONTENT_TYPE_PLAIN_0_0_4)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *_: object) -> None:
        """Log nothing, because a request line is untrusted text."""


def main(parent: Parent) -> None:
    """Serve HTTP on the listening sockets that the arguments name."""
    store, fronts, *listeners = sys.argv[1:]
    metrics = _Metrics(Engine(Path(store)), int(fronts))
    for listener in listeners:
        server = _Http(socket.socket(fileno=int(listener)), metrics)
        threading.Thread(target=server.serve_forever, daemon=True).start()
    parent.ready(on_stop=lambda: os._exit(0))
    threading.Event().wait()


if __name__ == "__main__":
    Parent().run(main)
