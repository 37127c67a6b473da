"""Events with one entity and two statements each, and look-ups in a slot with a long history."""

import json
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from bench.driving import beside, empty_rpc, fresh_folders, notelith, stub
from notelith.v1.memory_service_pb2 import (
    IngestRequest,
    IngestResponse,
    ListFactsRequest,
    ListFactsResponse,
)
from support.servers import Server

START = datetime(2015, 1, 1, tzinfo=UTC)
EVENTS_PER_SUBJECT = 20


def event(number, subject, other):
    place = f"Town {number}"
    return {
        "id": f"event-{number}",
        "profile": "chat_realtime",
        "time": START + timedelta(minutes=number),
        "text": f"{subject} moved to {place} last week, and met {other} at the market there.",
        "candidates": [
            {"entity": subject, "kind": "person", "quote": subject},
            {"subject": subject, "slot": "location", "value": place, "quote": f"moved to {place}"},
            {"subject": subject, "relation": "knows", "object": other, "quote": f"met {other}"},
        ],
    }


def test_ingest_stream(benchmark, corpus, workspace, rounds):
    """The whole `notelith ingest` command, through a server."""
    total, folders = corpus.count // 2, fresh_folders(workspace)
    people = total // EVENTS_PER_SUBJECT
    with (file := workspace / "events.jsonl").open("w") as lines:
        for n in range(total):
            one = event(n, f"Person {n * 7919 % people}", f"Person {n * 104729 // 7 % people}")
            print(json.dumps(one, default=datetime.isoformat), file=lines)

    def start():
        servers.close()
        address = servers.enter_context(Server(next(folders))).address
        notelith("schema", "use", "agent-memory", "--server", address)
        return ("ingest", file, "--server", address), {}

    with ExitStack() as servers:
        reply = benchmark.pedantic(notelith, setup=start, rounds=rounds(3))
    assert (reply["created"], reply["accepted"]) == (total, 3 * total)
    benchmark.extra_info.update(notes=total)


@pytest.fixture
def server(workspace):
    with Server(workspace / "store") as server:
        notelith("schema", "use", "agent-memory", "--server", server.address)
        yield server


@pytest.fixture
def history(channel, rounds):
    """How many places Ada has moved to."""
    events = [event(n, "Ada", "Bo") for n in range(rounds(10_000))]
    assert stub(channel, "Ingest", IngestResponse)(IngestRequest(events=events)).created == len(
        events
    )
    return len(events)


def test_one_more_fact(benchmark, channel, history, rounds):
    """In turns with the first fact of an entity that is already stored."""
    ingest, calls, numbers = stub(channel, "Ingest", IngestResponse), rounds(500), count(history)
    names = [f"Newcomer {n}" for n in range(2 * calls)]
    named = [{"entity": name, "kind": "person"} for name in names]
    ingest(IngestRequest(events=[{"id": "names", "candidates": named}]))
    later, first = (
        [IngestRequest(events=[event(next(numbers), name, "Bo")]) for name in subjects]
        for subjects in (["Ada"] * len(names), names)
    )
    beside(benchmark, lambda: ingest(later.pop()), lambda: ingest(first.pop()), calls)


def test_current_value(benchmark, channel, history, rounds):
    facts = stub(channel, "ListFacts", ListFactsResponse)
    request = ListFactsRequest(subject="Ada", slot="location")
    assert [fact.value for fact in facts(request).facts] == [f"Town {history - 1}"]
    beside(benchmark, lambda: facts(request), empty_rpc(channel), rounds(4_000))
