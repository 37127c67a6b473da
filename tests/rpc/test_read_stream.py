"""ReadStream gives each read what its own call would have had."""

import itertools
import queue
import random
import re
import urllib.request
from contextlib import ExitStack, closing

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass

from notelith.core.errors import NotelithError
from notelith.rpc import descriptors, status
from notelith.rpc.client import RemoteCaller
from notelith.server.front.handlers import INLINE_BUDGET
from notelith.v1.read_service_pb2 import ReadStreamRequest, ReadStreamResponse
from support.api import Api, refused
from support.memory import at, relation
from support.servers import Server, eventually, free_port, paused

RPCS = {rpc.name: rpc for service in descriptors.services() for rpc in service.methods}
SPOKES = 2 * INLINE_BUDGET


class Stream:
    def __init__(self, channel, token=None):
        self._requests, self._ids = queue.SimpleQueue(), itertools.count(1)
        self._methods, self._results = {}, {}
        rpc = channel.stream_stream(
            "/notelith.v1.ReadService/ReadStream",
            ReadStreamRequest.SerializeToString,
            ReadStreamResponse.FromString,
        )
        headers = [("authorization", f"Bearer {token}")] if token else []
        self.replies = rpc(iter(self._requests.get, None), metadata=headers, timeout=120)

    def send(self, *reads, timeout_ms=0, **batch):
        request = ReadStreamRequest(**batch)
        for method, fields in reads:
            if not isinstance(fields, bytes):
                fields = GetMessageClass(RPCS[method].input_type)(**fields).SerializeToString()
            self._methods[id := next(self._ids)] = method
            request.reads.add(id=id, method=method, request=fields, timeout_ms=timeout_ms)
        self._requests.put(request)
        return [read.id for read in request.reads]

    def outcome(self, id):
        while id not in self._results:
            self._results |= {result.id: result for result in next(self.replies).results}
        result = self._results.pop(id)
        if result.HasField("status"):
            error = status.decode(result.status)
            return error.reason.name, error.message
        return GetMessageClass(RPCS[self._methods[id]].output_type).FromString(result.response)

    def ask(self, *reads, **batch):
        return [*map(self.outcome, self.send(*reads, **batch))]

    def close(self):
        self._requests.put(None)


@pytest.fixture
def served(tmp_path):
    with ExitStack() as stack:
        metrics = f"127.0.0.1:{free_port()}"
        server = stack.enter_context(Server(tmp_path / "store", options=["--metrics", metrics]))
        options = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
        channel = stack.enter_context(grpc.insecure_channel(server.address, options))
        server.metrics = f"http://{metrics}/metrics"
        server.owner = Api(stack.enter_context(closing(RemoteCaller(server.socket, ""))))
        server.stream = lambda token=None: stack.enter_context(closing(Stream(channel, token)))
        yield server


def scraped(server):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(server.metrics) as page:
        return page.read().decode()


def open_streams(server):
    return float(re.search(r"(?m)^notelith_open_streams (.*)", scraped(server))[1])


def plain_outcome(api, method, fields):
    try:
        return getattr(api, method)(**fields)
    except NotelithError as error:
        return error.reason.name, error.message


@pytest.mark.parametrize("scope", [{}, {"sources": ["main"]}, {"lanes": ["owner"]}])
def test_random_reads_get_the_answers_of_plain_calls(served, scope):
    chance, owner = random.Random(5), served.owner
    names = [f"n{n}" for n in range(30)]
    for source in ("main", "other"):
        notes = {
            f"{chance.choice('ab')}/{name}.md": f"---\nlane: {chance.choice(['owner', 'x'])}\n---\n"
            f"# Top\n- [k] v\n- likes [[{chance.choice(names)}]]\n[[other::{chance.choice(names)}]]"
            for name in names + names[:5]
        }
        owner.load(notes | {"C#.md": "[[nowhere]]"}, source=source)
    owner.UsePack(name="agent-memory", source="mem")
    said = [relation("works_at", "Acme", "Ana"), relation("knows", "Bo", "Ana")]
    said[1]["valid_to"] = "2021"
    owner.Ingest(source="mem", events=[{"id": "e", "time": at("2020"), "candidates": said}])
    token = owner.CreateToken(token={"name": "t", "role": "ROLE_READ", **scope}).secret
    refs = [*names, "", "Ana", "C#", "n1#Top", "n1#No", "memory://main/a/*", "other::n2", "id:007"]
    refs += [f"id:{n}" for n in range(0, 80, 3)]

    def read():
        asked = {"source": chance.choice(["", "", "main", "other", "mem", "no", "a b"])}
        asked["ref"] = "Ana" if asked["source"] == "mem" else chance.choice(refs)
        if chance.random() < 0.1:
            asked["as_of"] = {"revision": chance.randrange(4)}
        if chance.random() < 0.5:
            asked["note_only"] = chance.random() < 0.3
            return "GetNote", asked | {"max_backlinks": chance.choice([0, 0, 1, -1, 10**6])}
        rare = {"depth": [2, 3, -1, 101], "direction": [1, 2, 3, 9], "relations": [["likes"]]}
        rare |= {"max_nodes": [2, -1, 5000], "max_edges": [1, -1, 10**7], "types": [["note"]]}
        return "Traverse", asked | {
            key: chance.choice(values) for key, values in rare.items() if chance.random() < 0.2
        }

    reads = [read() for _ in range(500)] + [("QueryNotes", {}), ("ListVersions", {"ref": "n9"})]
    with closing(RemoteCaller(served.address, "", token)) as caller:
        expected = [plain_outcome(Api(caller), *each) for each in reads]
    assert sum(not isinstance(each, tuple) for each in expected) > 50
    assert served.stream(token).ask(*reads) == expected


def test_a_get_can_leave_out_all_but_the_note(served):
    served.owner.load({"a.md": "# Top\n[[b]]\n", "b.md": "[[a]]"})
    for asked in ({"ref": "a"}, {"ref": "a#Top"}, {"ref": "a", "as_of": {"revision": 1}}):
        whole = served.owner.GetNote(**asked)
        assert whole.parsed.relations
        whole.ClearField("parsed")
        whole.ClearField("backlinks")
        assert served.owner.GetNote(**asked, note_only=True) == whole
        assert served.stream().ask(("GetNote", asked | {"note_only": True})) == [whole]


def test_each_read_sees_earlier_writes_and_is_counted(served):
    stream = served.stream()
    for number in range(20):
        served.owner.write("a.md", f"[[b]] {number}")
        got, missing = stream.ask(("GetNote", {"ref": "a"}), ("GetNote", {"ref": "b"}))
        assert (got.note.content, missing[0]) == (f"[[b]] {number}", "NOTE_NOT_FOUND")
    counted = [line for line in scraped(served).splitlines() if '"GetNote"' in line]
    for code in ("OK", "NOT_FOUND"):
        assert [float(line.split()[-1]) for line in counted if f'"{code}"' in line] == [20]


def test_a_bad_read_fails_alone_and_a_bad_batch_ends_the_stream(served):
    served.owner.write("a.md")
    stream, good = served.stream(), ("GetNote", {"ref": "a"})
    write, garbage, got = stream.ask(("WriteNote", {"path": "b.md"}), ("GetNote", b"\xff"), good)
    assert write[0] == garbage[0] == "INVALID_ARGUMENT" and got.note.path == "a.md"
    assert stream.ask(good, consistency="99")[0][0] == "REVISION_OUT_OF_RANGE"
    assert stream.ask(good, consistency="soon")[0][0] == "INVALID_ARGUMENT"
    assert stream.ask(good, consistency="1")[0].revision == 1
    with pytest.raises(grpc.RpcError, match="batch_reads"):
        stream.ask(*[good] * 1001)


def test_a_revoked_token_ends_the_stream(served):
    stream = served.stream(served.owner.CreateToken(token={"name": "t", "role": 1}).secret)
    assert stream.ask(("GetNote", {"ref": "a"}))[0][0] == "NOTE_NOT_FOUND"
    served.owner.RevokeToken(name="t")
    with pytest.raises(grpc.RpcError, match="revoked"):
        stream.ask(("GetNote", {"ref": "a"}))


def test_a_slow_read_holds_up_no_other_and_keeps_its_deadline(served):
    served.owner.load({"hub.md": "", **{f"{n}.md": "[[hub]]" for n in range(SPOKES)}})
    stream, slow = served.stream(), ("Traverse", {"ref": "hub", "max_nodes": SPOKES})
    assert len(stream.ask(slow)[0].nodes) == SPOKES
    (worker,) = served.children("worker")
    with paused(worker):
        late, quick = stream.send(slow, ("GetNote", {"ref": "7"}), timeout_ms=1500)
        assert stream.outcome(quick).note.path == "7.md"
        assert stream.outcome(late)[0] == "DEADLINE_EXCEEDED"
    last, left = stream.send(slow, slow)
    stream.send(cancelled_ids=[left])
    stream.close()
    assert len(stream.outcome(last).nodes) == SPOKES


def test_a_stopping_server_ends_an_idle_stream(served):
    stream = served.stream()
    stream.ask(("GetNote", {"ref": "a"}))
    assert served.stop() == 0
    with pytest.raises(grpc.RpcError, match="stopping"):
        next(stream.replies)


def test_a_batch_of_gets_has_a_result_or_an_error_for_each(either_api):
    either_api.load({"a.md": "# Top\nx\n", "b.md": "[[a]]"})
    requests = [{"ref": "a#Top"}, {"ref": "c"}, {"ref": "b"}, {"source": "no", "ref": "a"}]
    part, missing, whole, elsewhere = either_api.BatchGetNotes(requests=requests).results
    assert part.response == either_api.GetNote(ref="a#Top")
    assert whole.response == either_api.GetNote(ref="b")
    assert (missing.error.reason, missing.error.metadata["ref"]) == ("NOTE_NOT_FOUND", "c")
    assert elsewhere.error.reason == "SOURCE_NOT_FOUND"
    with refused("LIMIT_EXCEEDED", "batch_reads"):
        either_api.BatchGetNotes(requests=[{"ref": "a"}] * 1001)


def test_a_stream_that_fails_during_its_first_reply_still_gets_its_error(served):
    # Larger than the transport's window, so the reply cannot be finished until it is read.
    long = "A line of a long note.\n" * 500_000
    served.owner.load({"hub.md": long, **{f"{n}.md": "[[hub]]" for n in range(SPOKES)}})
    stream = served.stream()
    (slow,) = stream.send(("GetNote", {"ref": "hub", "max_backlinks": SPOKES}))
    stream.replies.initial_metadata()
    stream.send(*[("GetNote", {"ref": "7"})] * 1001)
    eventually(lambda: not open_streams(served))
    assert stream.outcome(slow).note.content == long
    with pytest.raises(grpc.RpcError, match="batch_reads"):
        next(stream.replies)
