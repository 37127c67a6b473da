"""An agent's turn, recall and then observe, in a store that holds the corpus and 200 users."""

import os
from itertools import count, cycle
from statistics import median

import pytest

from bench.driving import notelith, seconds, stub
from notelith.v1.agent_service_pb2 import (
    ObserveRequest,
    ObserveResponse,
    RecallRequest,
    RecallResponse,
)
from notelith.v1.schema_service_pb2 import UsePackRequest, UsePackResponse

# Calls of one kind in a row, before the next kind has its turn.
RUN = 20


@pytest.fixture
def users(channel, rounds):
    names = [f"user-{number}" for number in range(rounds(200))]
    for name in names:
        stub(channel, "UsePack", UsePackResponse)(UsePackRequest(source=name, name="agent-memory"))
    return names


def test_agent_turn(benchmark, server, channel, users, rounds):
    """Each observation remembers a note, which the next recall must find."""
    recall_rpc = stub(channel, "Recall", RecallResponse)
    observe_rpc = stub(channel, "Observe", ObserveResponse)
    numbers, ring = count(), cycle(users)

    def observe(user):
        text = f"I prefer the blend{(number := next(numbers))} tea from shop{number}."
        assert observe_rpc(ObserveRequest(source=user, event={"text": text})).remembered
        return f"blend{number}"

    def recall(user, word="tea"):
        assert word in recall_rpc(RecallRequest(source=user, query=f"Which {word}?")).markdown

    latest = {user: observe(user) for user in users}
    notelith("index", "--server", server.address)
    os.sync()

    def turn(user):
        recall(user, latest[user])
        latest[user] = observe(user)

    times = {turn: [], recall: [], observe: []}

    def each_in_turn():
        for work, own in times.items():
            own += [seconds(lambda work=work: work(next(ring))) for _ in range(RUN)]

    benchmark.pedantic(each_in_turn, rounds=rounds(30))
    together, *alone = map(median, times.values())
    benchmark.extra_info.update(seconds=together, yardstick=sum(alone), alone=alone)
