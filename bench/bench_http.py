"""A Get over HTTP beside one over gRPC, and the explorer's screens in headless Chromium."""

import json
import os
import shutil
import statistics
import subprocess
from contextlib import closing
from pathlib import Path

import grpc
import pytest

from bench.bench_reads import CALLS, gets
from bench.corpus import Corpus
from bench.driving import beside, each, notelith
from notelith.server.http import explorer
from notelith.v1.note_service_pb2 import GetNoteRequest, GetNoteResponse
from support import web
from support.servers import Server

WEB = Path(__file__).parents[1] / "web"
HTTP = ["--http", ":0"]


@pytest.fixture(scope="module")
def served(store, scratch):
    """The corpus, with its search index and its packed graph made, as `explore` leaves it."""
    own = Path(shutil.copytree(store, scratch / "served"))
    notelith("index", "--store", own)
    notelith("query", "MATCH (n) RETURN count(n)", "--store", own)
    with Server(own, options=HTTP) as server:
        yield server
    shutil.rmtree(own)


@pytest.mark.parametrize("encoding", ["proto", "json"])
def test_get_over_http(benchmark, served, corpus, rounds, encoding):
    with (
        closing(web.connection_to(served.url)) as connection,
        closing(grpc.insecure_channel(served.address)) as channel,
    ):

        def get(title):
            if encoding == "json":
                return json.load(web.begin(connection, "GetNote", {"ref": title}))["note"]["title"]
            request = GetNoteRequest(ref=title).SerializeToString()
            reply = web.begin(connection, "GetNote", request, content_type="application/proto")
            return GetNoteResponse.FromString(reply.read()).note.title

        titles = [*map(corpus.title, corpus.sample(CALLS))]
        assert get(titles[1]) == titles[1]
        beside(benchmark, each(get, titles), gets(channel, corpus), rounds(CALLS))


def in_browser(benchmark, rounds, *arguments):
    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if not (chromium and explorer.is_built()):
        pytest.skip("timing the explorer needs Node.js and Chromium")
    command = ["node", "scripts/timings.js", chromium, str(rounds), *arguments]
    times = json.loads(benchmark.pedantic(lambda: subprocess.check_output(command, cwd=WEB)))
    benchmark.extra_info.update(seconds=statistics.median(times), rounds=times)


def test_first_screen(benchmark, served, rounds):
    in_browser(benchmark, rounds(5), "first-screen", served.url)


def test_neighbourhood(benchmark, served, corpus, rounds):
    paths = map(corpus.path, corpus.sample(5))
    in_browser(benchmark, rounds(5), "neighbourhood", served.url, *paths)


def test_neighbourhood_of_the_hub(benchmark, served, corpus, rounds):
    in_browser(benchmark, rounds(5), "neighbourhood", served.url, corpus.path(corpus.hub))


def test_whole_graph(benchmark, workspace, corpus, rounds):
    Corpus(corpus.count // 10).write(workspace / "vault")
    notelith("import", workspace / "vault", "--store", workspace / "store")
    notelith("query", "MATCH (n) RETURN count(n)", "--store", workspace / "store")
    with Server(workspace / "store", options=HTTP) as server:
        in_browser(benchmark, rounds(3), "whole-graph", server.url)
