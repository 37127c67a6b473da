"""Servers under a cap on memory, or started as the command is, and what they show of themselves."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import grpc
import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.servers import Server

# Of private writable address space, of which the allocator and threads' stacks reserve much.
MEMORY_CAP = 2 << 30
# Without this, a client takes in megabytes that its program never asks for.
NO_READ_AHEAD = "grpc.http2.bdp_probe", 0


@contextmanager
def capped_server(store, env=None):
    """Each process fails if it needs more than the cap. None may have done so."""
    if sys.platform != "linux":
        pytest.skip("capping another process's memory needs Linux")
    with Command(store, env=env) as server:
        # Workers start later, and inherit it.
        for pid in [server.process.pid, *server.children("writer"), *server.children("indexer")]:
            resource.prlimit(pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        yield server
    assert (server.process.returncode, server.log) == (0, ""), server.log


class Command(Server):
    """`notelith serve`, with metrics, and logging only what is wrong unless `options` say so."""

    def __init__(self, store, *options, env=None, quiet=True):
        usual = ["--listen", ":0", "--metrics", ":0", "--log-level", "warning"] if quiet else []
        where = ["--store", str(store)] if store else []
        self.store = store
        self._stderr = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self._log = ""
        self.process = subprocess.Popen(
            [sys.executable, "-m", "notelith.cli", "--json", "serve", *where, *usual, *options],
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            env=os.environ | (env or {}),
            start_new_session=True,
        )
        with self.process.stdout as stdout:
            self.announced = json.loads(stdout.readline() or "{}")
        assert "address" in self.announced, (self.wait(), self.log)
        self.address = self.announced["address"]

    @property
    def records(self):
        return [json.loads(line) for line in self.log.splitlines()]

    def channel(self, *options):
        """A connection of its own."""
        own = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
        unlimited = ("grpc.max_receive_message_length", -1)
        return grpc.insecure_channel(self.address, [*own, unlimited, *options])

    def page(self, path):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(f"http://{self.announced['metrics']}{path}") as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read().decode()

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(self.page("/metrics")[1])
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == f"notelith_{name}" and labels.items() <= sample.labels.items()
        )

    def memory(self):
        """The first front's resident bytes that no file backs."""
        _, resident, shared, *_ = Path(f"/proc/{self.process.pid}/statm").read_text().split()
        return (int(resident) - int(shared)) * resource.getpagesize()
