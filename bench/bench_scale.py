"""The same import and one-hop walk in a store `--scale` times as large."""

import os
import subprocess
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import grpc
import pytest

from bench.bench_reads import CALLS, walks
from bench.corpus import Corpus
from bench.driving import NOTELITH, beside, notelith
from support.servers import Server


@pytest.fixture(scope="module")
def large(pytestconfig, corpus, vaults_folder):
    if pytestconfig.option.scale < 2:
        pytest.skip("--scale is below 2")
    large = Corpus(corpus.count * pytestconfig.option.scale)
    large.write(vaults_folder / "large")
    os.sync()
    return large


def anonymous_bytes(pid):
    """Memory apart from mapped files. Only Linux tells."""
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith("RssAnon:"):
                return int(line.split()[1]) * 1024
    return 0


def test_import_at_scale(benchmark, large, vaults_folder, scratch):
    def load():
        peak = 0
        command = [NOTELITH, "import", vaults_folder / "large", "--store", scratch / "large"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as importer:
            while importer.poll() is None:
                peak = max(peak, anonymous_bytes(importer.pid))
                time.sleep(0.02)
        return peak

    benchmark.extra_info.update(peak_bytes=benchmark.pedantic(load))
    assert notelith("status", "--store", scratch / "large")["note_count"] == large.count


def test_one_hop_at_scale(benchmark, large, vaults_folder, scratch, corpus, channel, rounds):
    if not (scratch / "large").exists():
        notelith("import", vaults_folder / "large", "--store", scratch / "large")
    with ExitStack() as stack:
        server = stack.enter_context(Server(scratch / "large"))
        far = stack.enter_context(closing(grpc.insecure_channel(server.address)))
        walk = walks(far, large, large.sample(CALLS), 1)
        links = large.note(large.sample(CALLS)[0]).links
        assert {large.title(n) for _, n in links} <= {node.title for node in walk().nodes}
        beside(benchmark, walk, walks(channel, corpus, corpus.sample(CALLS), 1), rounds(CALLS))
