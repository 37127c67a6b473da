"""Durable writes of whole notes into the loaded store, over gRPC."""

import asyncio
from contextlib import AsyncExitStack, closing
from itertools import count, cycle

import grpc
import uvloop

from bench.driving import beside, notelith, sizes, stub
from notelith.embedded import EmbeddedCaller
from notelith.rpc.client import RemoteCaller
from notelith.v1.note_service_pb2 import (
    EditNoteRequest,
    EditNoteResponse,
    File,
    ImportNotesRequest,
    WriteNoteRequest,
    WriteNoteResponse,
)


def new_notes(corpus):
    for note in map(corpus.note, count(corpus.count)):
        yield WriteNoteRequest(path=note.path, content=note.text)


async def write_all(address, requests, clients):
    """Each client has a connection of its own, and waits for each of its writes."""

    async def client(write):
        return [(await write(request)).revision for request in queue]

    queue = iter(requests)
    async with AsyncExitStack() as stack:
        own = [("grpc.use_local_subchannel_pool", 1)]
        channels = [grpc.aio.insecure_channel(address, own) for _ in range(clients)]
        for channel in channels:
            await (await stack.enter_async_context(channel)).channel_ready()
        start = asyncio.get_running_loop().time()
        stubs = [stub(channel, "WriteNote", WriteNoteResponse) for channel in channels]
        revisions = await asyncio.gather(*map(client, stubs))
        took = asyncio.get_running_loop().time() - start
    assert len({revision for own in revisions for revision in own}) == len(requests)
    return took / len(requests)


def test_writes_from_64_clients(benchmark, server, corpus, rounds):
    notes = new_notes(corpus)

    def seconds_per_write(clients, writes):
        requests = [next(notes) for _ in range(writes)]
        return uvloop.run(write_all(server.address, requests, clients))

    alone = seconds_per_write(1, rounds(2_000))
    together = benchmark.pedantic(seconds_per_write, (64, rounds(10_000)))
    benchmark.extra_info.update(seconds=together, yardstick=alone)


def test_one_more_link_to_a_hub(benchmark, server, channel, corpus, rounds):
    """The hub has as many inbound links as the corpus has notes."""
    fans = [File(path=f"fans/{n}.md", data=b"[[The Hub]]") for n in range(corpus.count)]
    fans.append(File(path="The Hub.md"))
    batches = (
        ImportNotesRequest(files=fans[at : at + 20_000]) for at in range(0, len(fans), 20_000)
    )
    with closing(RemoteCaller(server.address, "bench")) as caller:
        replies = caller.import_batches(batch.SerializeToString() for batch in batches)
        assert sum(reply.created for reply in replies) == len(fans)

    calls = rounds(1_000)
    notes = new_notes(corpus)
    ordinary, linking = ([next(notes) for _ in range(2 * calls)] for _ in range(2))
    for request in linking:
        request.content += "- cites [[The Hub]]\n"
    write = stub(channel, "WriteNote", WriteNoteResponse)
    last = linking[-1].path
    beside(benchmark, lambda: write(linking.pop()), lambda: write(ordinary.pop()), calls)
    reached = notelith("traverse", last, "--direction", "out", "--server", server.address)
    assert "The Hub.md" in [node["path"] for node in reached["nodes"]]


def test_appends_to_a_long_note(benchmark, corpus, workspace, rounds):
    """One line at a time, to a note of 10 MB of the corpus's prose."""
    paragraphs = cycle(corpus.note(n).text.split("\n\n")[1] for n in range(corpus.count))
    lines, size = [], 0
    while size < 10_000_000:
        lines.append(next(paragraphs).replace("[[", "").replace("]]", "") + "\n\n")
        size += len(lines[-1])
    with closing(EmbeddedCaller(workspace / "store", "bench")) as caller:
        request = WriteNoteRequest(path="Log.md", content="".join(lines))
        caller.call("WriteNote", request, WriteNoteResponse)
        numbers = count()

        def append():
            edit = EditNoteRequest(ref="Log", edits=[{"append": f"Day {next(numbers)}"}])
            return caller.call("EditNote", edit, EditNoteResponse)

        benchmark.pedantic(append, rounds=rounds(200))
    assert notelith("get", "Log", "--store", workspace / "store")["note"]["content"].endswith(
        f"Day {rounds(200) - 1}\n"
    )
    stored = sizes(workspace / "store", workspace)["store_bytes"]
    benchmark.extra_info.update(store_bytes=stored, source_bytes=size)
