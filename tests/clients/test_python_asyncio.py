"""What only the asyncio form of the Python SDK can get wrong."""

import asyncio
import threading
import uuid

import pytest

from notelith_client import aio, errors
from notelith_client.v1.note_service_pb2 import ImportNotesRequest
from support.servers import Server, eventually, paused


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("asyncio") / "store") as running:
        yield running


@pytest.fixture
def run(server, caplog):
    """Run a coroutine function with a client. It must leave no thread, and log nothing."""

    async def connected(work):
        async with aio.connect(server.address, source=uuid.uuid4().hex) as client:
            await work(client)

    yield lambda work: asyncio.run(connected(work))
    eventually(lambda: all(thread.name != "notelith-client" for thread in threading.enumerate()))
    assert caplog.get_records("call") == []


def test_the_shortcuts(run):
    async def work(client):
        await client.write("Task.md", "---\ntype: schema\nentity: task\nschema: {due: string}\n---")
        await client.import_files([("a.md", "---\ntype: task\n---\n[[b]] owl"), ("b.md", b"")])
        assert (await client.get("a")).note.type == "task"
        assert [node.path for node in (await client.traverse("a")).nodes] == ["b.md"]
        assert (await client.find_path("a", "b")).found
        assert [hit.path for hit in (await client.search("owl")).hits] == ["a.md"]
        assert [finding.field for finding in await client.validate()] == ["due"]
        await client.delete("Task.md")
        assert [note.path async for note in client.query(page_size=1)] == ["a.md", "b.md"]
        assert [file.path async for file in client.export()] == ["a.md", "b.md"]

    run(work)


def test_an_async_iterator_and_its_progress_run_on_the_loop(run):
    told = []

    async def files():
        for number in range(3):
            await asyncio.sleep(0)
            yield f"{number}.md", "text"
        raise LookupError("no more")

    async def progress(so_far):
        told.append((so_far.created, threading.current_thread()))

    async def work(client):
        with pytest.raises(LookupError):
            await client.import_files(files(), batch_files=2, progress=progress)

    run(work)
    assert told == [(2, threading.current_thread()), (3, threading.current_thread())]


def test_cancelling_an_import_stops_its_iterator(run):
    async def work(client):
        waiting, stopped = asyncio.Event(), asyncio.Event()

        async def files():
            try:
                for name in "abc":
                    yield f"{name}.md", ""
                waiting.set()
                await asyncio.Event().wait()
            finally:
                stopped.set()

        task = asyncio.create_task(client.import_files(files(), batch_files=1))
        await waiting.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        await asyncio.wait_for(stopped.wait(), 60)
        assert (await client.import_files([("d.md", "")])).created == 1

    run(work)


def test_a_timeout_on_a_watch_loses_no_change(run):
    async def work(client):
        async with client.watch() as changes:
            before = changes.revision
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(changes), 0.01)
            revision = (await client.write("a.md", "")).revision
            await client.get("a")
            assert changes.revision == before
            assert (await anext(changes)).revision == changes.revision == revision

    run(work)


@pytest.mark.parametrize("closed", ["watch", "client"])
def test_closing_ends_a_watch_that_is_waiting(run, closed):
    async def work(client):
        changes = await client.watch()
        reading = asyncio.ensure_future(anext(changes, "ended"))
        # One turn of the loop starts the read.
        await asyncio.sleep(0)
        assert not reading.done()
        if closed == "watch":
            changes.close()
        else:
            await client.close()
        assert await reading == "ended"

    run(work)


def test_a_call_that_waits_blocks_no_other_task(run, server):
    async def work(client):
        await client.write("a.md", "")
        with paused(*server.children("writer")):
            writing = asyncio.create_task(client.write("b.md", ""))
            assert (await client.get("a")).note.path == "a.md"
            assert not writing.done()
            await client.close()
            with pytest.raises(errors.NotelithError, match="the client is closed"):
                await writing

    run(work)


def test_a_stream_that_ends_during_a_send_keeps_its_status(run):
    async def work(client):
        batch = ImportNotesRequest(
            source="no name", files=[{"path": "a.md", "data": bytes(1 << 20)}]
        )
        for _ in range(5):
            with pytest.raises(errors.InvalidArgument):
                await anext(client.notes.ImportNotes([batch] * 50))

    run(work)
