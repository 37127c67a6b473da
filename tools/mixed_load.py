"""Put a server under a mixed load, and report its calls, errors and memory over time.

    python tools/mixed_load.py [--seconds 600] [--clients 64]

It starts its own server on a scratch store. Each client has a connection, and makes one call after
another over a fixed set of notes, by gRPC, a read stream or HTTP. One in eight also follows Watch,
and checks that no revision is missing. Memory is the anonymous memory of all the server's
processes, which leaves out the store's own pages. It needs Linux. The exit status is 1 if there was
any error.
"""

import argparse
import asyncio
import json
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import grpc
import httpx2
from google.protobuf.message_factory import GetMessageClass

from notelith.rpc import descriptors
from notelith.v1.note_service_pb2 import GetNoteRequest
from notelith.v1.read_service_pb2 import Read, ReadStreamRequest, ReadStreamResponse

_RPCS = {rpc.name: rpc for service in descriptors.services() for rpc in service.methods}
_OPTIONS = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
_WORDS = [f"{a}{b}{c}" for a in ("ka", "lo", "mi", "ru") for b in "bdgnrstv" for c in "aeiou"]
_CALL_SECONDS = 60

_READS_PER_BATCH = 8
_STATEMENTS = [
    "MATCH (a {title: $name})-[:relates_to]->(b)<--(c) RETURN c.title, count(*)",
    "MATCH (n {k: $word}) RETURN n.title ORDER BY n.title LIMIT 10",
]


class WrongReply(Exception):
    """A call succeeded, but its reply is not what was asked for."""


class Client:
    def __init__(self, channel: grpc.aio.Channel, url: str, number: int, notes: int) -> None:
        self._channel = channel
        # Nothing is encrypted, and loading certificates for each client would take long.
        self.http = httpx2.AsyncClient(
            base_url=url, timeout=_CALL_SECONDS, trust_env=False, verify=False
        )
        self._reads: Any = None
        self._random = random.Random(number)
        self._notes = notes

    def call(self, method: str, timeout: float | None = _CALL_SECONDS, **fields: object) -> Any:
        rpc = _RPCS[method]
        request, reply = GetMessageClass(rpc.input_type), GetMessageClass(rpc.output_type)
        kind: Any = (
            self._channel.unary_stream if rpc.server_streaming else self._channel.unary_unary
        )
        path = f"/{rpc.containing_service.full_name}/{method}"
        send = kind(path, request.SerializeToString, reply.FromString)
        return send(request(**fields), timeout=timeout)

    async def perform(self, name: str, fields: dict[str, Any]) -> None:
        method, _, way = name.partition(", ")
        if way == "HTTP":
            path = f"{_RPCS[method].containing_service.full_name}/{method}"
            if (status := (await self.http.post(path, json=fields)).status_code) != 200:
                raise WrongReply(f"status {status}")
        elif way == "batched":
            await self._read_batch(fields["refs"])
        elif _RPCS[method].server_streaming:
            async for _ in self.call(method, **fields):
                pass
        else:
            await self.call(method, **fields)

    async def _read_batch(self, refs: list[str]) -> None:
        if self._reads is None:
            codecs = ReadStreamRequest.SerializeToString, ReadStreamResponse.FromString
            opener: Any = self._channel.stream_stream(
                "/notelith.v1.ReadService/ReadStream", *codecs
            )
            self._reads = opener()
        requests = (GetNoteRequest(ref=ref).SerializeToString() for ref in refs)
        reads = [Read(id=n, method="GetNote", request=each) for n, each in enumerate(requests, 1)]
        await self._reads.write(ReadStreamRequest(reads=reads))
        results: list[Any] = []
        while len(results) < len(reads):
            results += (await self._reads.read()).results
        if sorted(each.id for each in results if each.response) != [read.id for read in reads]:
            raise WrongReply("a read failed")

    def statement(self) -> dict[str, object]:
        parameters = {"name": {"text": self.name()}, "word": {"text": self.words(1)}}
        return {"statement": self._random.choice(_STATEMENTS), "parameters": parameters}

    def name(self) -> str:
        return f"n{self._random.randrange(self._notes)}"

    def words(self, count: int) -> str:
        return " ".join(self._random.choices(_WORDS, k=count))

    def text(self) -> str:
        links = "".join(f"- relates_to [[{self.name()}]]\n" for _ in range(4))
        return f"{self.words(80)}\n\n- [fact] {self.words(6)} #{self.words(1)}\n{links}"

    def next_call(self) -> tuple[str, dict[str, object]]:
        (method,) = self._random.choices(list(MIX), [share for share, _ in MIX.values()])
        return method, MIX[method][1](self)


# Each RPC's share of the calls in a hundred, and its request.
MIX: dict[str, tuple[int, Callable[[Client], dict[str, object]]]] = {
    "GetNote": (25, lambda c: {"ref": c.name()}),
    "GetNote, batched": (8, lambda c: {"refs": [c.name() for _ in range(_READS_PER_BATCH)]}),
    "GetNote, HTTP": (8, lambda c: {"ref": c.name()}),
    "RunQuery": (7, Client.statement),
    "Traverse": (17, lambda c: {"ref": c.name(), "depth": 2}),
    "QueryNotes": (8, lambda c: {"filter": {"tags": [c.words(1)]}}),
    "Search": (7, lambda c: {"query": c.words(2), "allow_stale": True}),
    "BuildContext": (1, lambda c: {"query": c.name()}),
    "WriteNote, HTTP": (2, lambda c: {"path": f"{c.name()}.md", "content": c.text()}),
    "WriteNote": (12, lambda c: {"path": f"{c.name()}.md", "content": c.text()}),
    "EditNote": (
        4,
        lambda c: {"ref": c.name(), "edits": [{"set_field": {"key": "k", "text": c.words(1)}}]},
    ),
}
# A search that must see every write waits for the index, which is the costly kind.
MIX["Search, fresh"] = 1, lambda c: {"query": c.words(2)}


class Load:
    def __init__(self, ready: dict[str, str], server: int, args: argparse.Namespace) -> None:
        self._server, self._args = server, args
        self._channels = [
            grpc.aio.insecure_channel(ready["address"], _OPTIONS) for _ in range(args.clients)
        ]
        self._clients = [
            Client(each, ready["url"], n, args.notes) for n, each in enumerate(self._channels)
        ]
        self.calls: Counter[str] = Counter()
        self.errors: Counter[str] = Counter()
        self._changes = 0
        self._latencies: list[float] = []

    async def run(self) -> None:
        first = self._clients[0]
        for start in range(0, self._args.notes, 1_000):
            numbers = range(start, min(start + 1_000, self._args.notes))
            writes = [{"write": {"path": f"n{n}.md", "content": first.text()}} for n in numbers]
            await first.call("BatchWrite", operations=writes)
        await first.call("Search", query="index")
        end = time.monotonic() + self._args.seconds
        watchers = [asyncio.create_task(self._watch(client)) for client in self._clients[::8]]
        await asyncio.gather(self._report(end), *(self._work(c, end) for c in self._clients))
        for watcher in watchers:
            watcher.cancel()
        if not (await first.call("CheckStore", None)).ok:
            self.errors["CheckStore found problems"] += 1
        for client, channel in zip(self._clients, self._channels, strict=True):
            await client.http.aclose()
            await channel.close(None)

    async def _work(self, client: Client, end: float) -> None:
        while (began := time.monotonic()) < end:
            name, fields = client.next_call()
            try:
                await client.perform(name, fields)
            except grpc.aio.AioRpcError as error:
                self.errors[f"{name}: {error.code().name}"] += 1
            except (WrongReply, httpx2.HTTPError) as error:
                self.errors[f"{name}: {error!r}"] += 1
            self.calls[name] += 1
            self._latencies.append(time.monotonic() - began)

    async def _watch(self, client: Client) -> None:
        last = None
        with suppress(grpc.aio.AioRpcError):
            async for reply in client.call("Watch", None):
                if reply.HasField("change"):
                    self._changes += 1
                    if last is not None and reply.revision != last + 1:
                        self.errors["Watch: a revision is missing or repeated"] += 1
                last = reply.revision
        self.errors["Watch: ended"] += 1

    async def _report(self, end: float) -> None:
        print("| Second | Calls | Errors | Watched changes | p50 ms | p99 ms | Memory MiB |")
        print("|---" * 7 + "|")
        seconds, rows = self._args.seconds, self._args.rows
        for row in range(1, rows + 1):
            await asyncio.sleep(end - seconds * (1 - row / rows) - time.monotonic())
            cuts = statistics.quantiles([0, 0, *self._latencies], n=100, method="inclusive")
            self._latencies.clear()
            print(
                f"| {seconds * row / rows:.0f} | {self.calls.total():,} | {self.errors.total():,} "
                f"| {self._changes:,} | {cuts[49] * 1e3:.1f} | {cuts[98] * 1e3:.1f} "
                f"| {anonymous_bytes(self._server) >> 20} |",
                flush=True,
            )


def anonymous_bytes(server: int) -> int:
    """Of a process and its children."""
    total = 0
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            fields = dict(line.split(":", 1) for line in status.read_text("latin-1").splitlines())
            if server in (int(fields["Pid"]), int(fields["PPid"])):
                total += int(fields.get("RssAnon", "0").split()[0]) << 10
    return total


async def _run(ready: dict[str, str], server: int, args: argparse.Namespace) -> Load:
    load = Load(ready, server, args)
    await load.run()
    return load


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--notes", type=int, default=5_000)
    parser.add_argument("--workers", type=int, default=1, help="the server's fronts")
    parser.add_argument("--rows", type=int, default=10, help="how many times to report")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as store:
        command = [sys.executable, "-m", "notelith.cli", "--store", store, "--json", "serve"]
        command += ["--http", ":0"]
        command += ["--listen", ":0", "--workers", str(args.workers), "--log-level", "warning"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                ready = json.loads(server.stdout.readline())
                load = asyncio.run(_run(ready, server.pid, args))
            finally:
                server.send_signal(signal.SIGTERM)
    if server.returncode:
        load.errors[f"the server ended with status {server.returncode}"] += 1
    print("\nCalls:", "; ".join(f"{name} {count:,}" for name, count in load.calls.most_common()))
    print("Errors:", "; ".join(f"{name} {n:,}" for name, n in load.errors.items()) or "none")
    return 1 if load.errors else 0


if __name__ == "__main__":
    sys.exit(main())
