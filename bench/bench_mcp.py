"""Our MCP server and Basic Memory's, in turns, through the SDK's client over stdio.

Both answer in JSON. Each call is timed in the client's own event loop, until its reply is parsed.
"""

import asyncio
import json
import re
import statistics
import time
from collections import Counter
from contextlib import AsyncExitStack
from itertools import cycle

import pytest
from mcp import Client, StdioServerParameters, stdio_client

from bench.corpus import Corpus
from bench.driving import NOTELITH, notelith
from bench.peers import basic_memory as peer
from support.mcp_clients import clean_environment

NOTES = 1_000
QUICK_NOTES = 30
# The peer's limit counts edges and notes together, and may be no higher.
MAX_RELATED = 100


class Pair:
    def __init__(self, runner, ours, theirs):
        self._runner, self.ours, self.theirs = runner, ours, theirs

    def call(self, client, tool, arguments):
        return self._runner.get_loop().run_until_complete(self._timed(client, tool, arguments))

    async def _timed(self, client, tool, arguments):
        start = time.perf_counter()
        result = await client.call_tool(tool, arguments | {"output_format": "json"})
        assert not result.is_error, result.content
        answer = json.loads(result.content[0].text)
        return time.perf_counter() - start, answer

    def answers(self, tool, arguments):
        return [self.call(client, tool, arguments)[1] for client in (self.ours, self.theirs)]

    def race(self, benchmark, tool, calls, rounds):
        ours, theirs = [], []
        ring = cycle(calls)

        def both():
            arguments = next(ring)
            theirs.append(self.call(self.theirs, tool, arguments)[0])
            ours.append(self.call(self.ours, tool, arguments)[0])

        benchmark.pedantic(both, rounds=rounds)
        benchmark.extra_info.update(
            seconds=statistics.median(ours), yardstick=statistics.median(theirs)
        )


@pytest.fixture(scope="module")
def notes(pytestconfig):
    return Corpus(QUICK_NOTES if pytestconfig.option.quick else NOTES)


@pytest.fixture(scope="module")
def turns(pytestconfig):
    return 10 if pytestconfig.option.quick else 60


@pytest.fixture(scope="module")
def pair(notes, basic_memory, scratch):
    vault, store, home = (scratch / f"mcp-{name}" for name in ("vault", "store", "peer"))
    notes.write(vault)
    notelith("import", vault, "--store", store)
    commands = [
        ([NOTELITH, "mcp", "--store", str(store)], clean_environment()),
        peer.mcp_server(basic_memory, vault, home),
    ]

    async def hold(started, stop):
        # The client must be entered and left in one task.
        async with AsyncExitStack() as stack:
            log, clients = stack.enter_context((scratch / "mcp.log").open("w")), []
            for (program, *arguments), env in commands:
                server = StdioServerParameters(command=program, args=arguments, env=env, cwd=home)
                clients.append(await stack.enter_async_context(Client(stdio_client(server, log))))
            started.set_result(clients)
            await stop

    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        started, stop = loop.create_future(), loop.create_future()
        holder = loop.create_task(hold(started, stop))
        runner.run(asyncio.wait([started, holder], return_when=asyncio.FIRST_COMPLETED))
        yield Pair(runner, *(holder if holder.done() else started).result())
        stop.set_result(None)
        loop.run_until_complete(holder)


def test_mcp_read(benchmark, pair, notes, turns):
    chosen = [notes.note(number) for number in notes.sample(turns)]
    for note in chosen[:5]:
        for answer in pair.answers("read_note", {"identifier": note.title}):
            assert answer["content"].strip() == note.text.split("---\n", 2)[2].strip()
    pair.race(benchmark, "read_note", [{"identifier": note.title} for note in chosen], turns)


def test_mcp_search(benchmark, pair, notes, turns):
    """One word, since of two the peer needs both and we take either."""
    words = {note.path: set(re.findall("[a-z]+", note.text.lower())) for note in notes}
    holders = Counter(word for own in words.values() for word in own)
    # Ten holders fill a page. The peer takes a word as a prefix and we stem it, so these are of
    # the greatest length, with no English ending, and are no part of a tag or a path.
    names = " ".join(name for note in notes for name in (note.path, *note.tags))
    fitting = [
        word
        for word, number in holders.items()
        if number >= 10 and re.fullmatch(".{7}[aou]", word) and word not in names
    ]
    calls = [{"query": word, "search_type": "text"} for word in sorted(fitting)[:turns]]
    for arguments in calls[:5]:
        for answer in pair.answers("search_notes", arguments):
            assert len(answer["results"]) == 10
            assert all(arguments["query"] in words[hit["file_path"]] for hit in answer["results"])
    pair.race(benchmark, "search_notes", calls, turns)


def test_mcp_context(benchmark, pair, notes, turns):
    """Of notes with so few links that both give every neighbour."""
    links = [(note.number, target) for note in notes for _, target in note.links]
    neighbours = {}
    for number in notes.sample(notes.count):
        own = [a if b == number else b for a, b in links if number in (a, b)]
        if 2 * len(own) <= MAX_RELATED and len(neighbours) < turns:
            neighbours[notes.path(number)] = {notes.path(n) for n in own if n != number}
    fixed = {"timeframe": None, "max_related": MAX_RELATED}
    calls = [{"url": f"memory://{path.removesuffix('.md')}"} | fixed for path in neighbours]
    for arguments, (path, expected) in zip(calls[:5], neighbours.items(), strict=False):
        answers = [answer["results"][0] for answer in pair.answers("build_context", arguments)]
        for answer in answers:
            related = [each for each in answer["related_results"] if each["type"] == "entity"]
            assert answer["primary_result"]["file_path"] == path
            assert {each["file_path"] for each in related} == expected
        assert len(answers[0]["observations"]) == len(answers[1]["observations"])
    pair.race(benchmark, "build_context", calls, turns)


def test_mcp_write(benchmark, pair, notes, turns):
    fresh = [notes.note(notes.count + number) for number in range(2 + turns // 2)]
    calls = [
        {"title": note.title, "content": note.text.split("---\n", 2)[2], "directory": "new"}
        for note in fresh
    ]
    for arguments in calls[:2]:
        assert [each["action"] for each in pair.answers("write_note", arguments)] == ["created"] * 2
        for answer in pair.answers("read_note", {"identifier": arguments["title"]}):
            assert answer["content"].strip() == arguments["content"].strip()
    pair.race(benchmark, "write_note", calls[2:], len(calls[2:]))
