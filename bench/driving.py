"""Running Notelith as its users do, and timing calls side by side."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, cycle
from pathlib import Path
from typing import Any

import grpc
from grpc_health.v1 import health_pb2

from notelith.rpc import descriptors

NOTELITH = str(Path(sys.executable).with_name("notelith"))


def notelith(*arguments: object) -> Any:
    """Run the command, and return what it prints."""
    command = [NOTELITH, *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def stub(channel: Any, name: str, reply: Any) -> Any:
    """A unary RPC that serialises its request and parses its reply, as a generated stub does."""
    (service,) = (service for service in descriptors.services() if name in service.methods_by_name)
    path = f"/{service.full_name}/{name}"
    return channel.unary_unary(path, lambda request: request.SerializeToString(), reply.FromString)


def empty_rpc(channel: grpc.Channel) -> Callable[[], object]:
    """The health check, which touches no store."""
    request = health_pb2.HealthCheckRequest()
    call = channel.unary_unary(
        "/grpc.health.v1.Health/Check",
        health_pb2.HealthCheckRequest.SerializeToString,
        health_pb2.HealthCheckResponse.FromString,
    )
    return lambda: call(request)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def p99(times: Sequence[float]) -> float:
    return statistics.quantiles(times, n=100, method="inclusive")[98]


def each(work: Callable[[Any], object], inputs: Iterable[Any]) -> Callable[[], object]:
    """A function that gives `work` the next input each time, starting again after the last."""
    ring = cycle(inputs)
    return lambda: work(next(ring))


def beside(
    benchmark: Any, work: Callable[[], object], yardstick: Callable[[], object], rounds: int
) -> None:
    """Benchmark `work` in turns with a yardstick, so that both meet the same noise."""
    times: list[float] = []
    benchmark.pedantic(
        work,
        setup=lambda: times.append(seconds(yardstick)),
        rounds=rounds,
        warmup_rounds=rounds // 10,
    )
    benchmark.extra_info["yardstick"] = statistics.median(times[-rounds:])


def in_turns(
    benchmark: Any,
    folders: Iterator[Path],
    timed: Callable[[Path], float],
    yardstick: Callable[[Path], float],
    rounds: int,
) -> None:
    """As `beside`, for long work. Each is given an empty folder, and returns its own seconds."""
    pairs: list[tuple[float, float]] = []
    benchmark.pedantic(
        lambda: pairs.append((timed(next(folders)), yardstick(next(folders)))), rounds=rounds
    )
    own, other = map(statistics.median, zip(*pairs, strict=True))
    benchmark.extra_info.update(seconds=own, yardstick=other)


def fresh_folders(parent: Path) -> Iterator[Path]:
    """Empty folders. Each is removed when the next is asked for, and the disk is left at rest."""
    for number in count():
        folder = parent / f"round-{number}"
        folder.mkdir()
        os.sync()
        yield folder
        shutil.rmtree(folder)


def sizes(store: Path, vault: Path) -> dict[str, int]:
    return {
        "store_bytes": sum(file.stat().st_blocks * 512 for file in store.rglob("*")),
        "source_bytes": sum(file.stat().st_size for file in vault.rglob("*.md")),
    }
