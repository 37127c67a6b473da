"""RunQuery's values, errors and limits, in process and through a server."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from notelith.v1.note_pb2 import QueryValue
from notelith.v1.query_service_pb2 import RunQueryRequest
from support.api import refused
from support.scopes import grant
from support.servers import Server, eventually
from support.stores import connected

ENDLESS = "UNWIND range(1, 9223372036854775807) AS i WITH i WHERE i < 0 RETURN i"


def test_every_kind_of_value_comes_back_as_it_was_given(either_api):
    given = [
        {},
        {"boolean": False},
        {"integer": -(2**63)},
        {"real": float("inf")},
        {"text": ""},
        {"date": "2026-07-20"},
        {"local_time": "14:30:05.250"},
        {"time": "14:30+02:00"},
        {"local_datetime": "2026-07-20T14:30"},
        {"datetime": "2026-07-20T14:30+02:00[Europe/Oslo]"},
        {"duration": "P1Y-2DT3H"},
        {"map": {"entries": [{"key": "k", "value": {"list": {}}}]}},
    ]
    value = QueryValue(list={"values": given})
    (reply,) = either_api.RunQuery(statement="RETURN $v AS v", parameters={"v": value})
    assert (reply.columns, list(reply.rows[0].values)) == (["v"], [value])


def test_a_path_has_its_notes_and_relationships(api):
    api.load({"a.md": "- cites [[b]] (why)", "b.md": ""})
    ((path,),) = api.rows("MATCH p = ({title: 'b'})--() RETURN p")
    assert [note["path"] for note in path["notes"]] == ["b.md", "a.md"]
    (rel,) = path["relationships"]
    assert (rel["type"], rel["from_id"], rel["properties"]["context"]) == ("cites", "id:1", "why")


def test_many_rows_come_in_several_replies_and_a_cut_is_said(either_api):
    statement = "UNWIND range(1, 300000) AS i RETURN i"
    replies = list(either_api.RunQuery(statement=statement, max_rows=250_000))
    assert len(replies) > 1
    assert (replies[0].columns, replies[0].truncated, replies[1].columns) == (["i"], True, [])
    found = [row.values[0].integer for reply in replies for row in reply.rows]
    assert found == list(range(1, 250_001))


def test_a_refusal_names_its_place_or_its_limit(either_api):
    either_api.load({f"{n}.md": "" for n in range(100)})
    with refused("INVALID_ARGUMENT", "`m` is not defined") as caught:
        either_api.rows("MATCH (n)\nRETURN m")
    assert caught.value.metadata == {"line": "2", "column": "8"}
    for statement, fields, limit in [
        ("MATCH (a), (b), (c), (d), (e) RETURN *", {"max_memory_bytes": 4 << 20}, "memory_bytes"),
        (ENDLESS, {"max_seconds": 0.05}, "seconds"),
        ("RETURN reduce(a = [], i IN range(1, 40) | [a])", {}, "nesting"),
        ("RETURN 1", {"max_rows": 2**31}, "rows"),
    ]:
        with refused("LIMIT_EXCEEDED") as caught:
            either_api.rows(statement, **fields)
        assert caught.value.metadata["limit"] == f"query_{limit}"


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"max_seconds": float("nan")}, "INVALID_ARGUMENT"),
        ({"type_match": 9}, "INVALID_ARGUMENT"),
        ({"parameters": {"a": {"date": "soon"}}}, "INVALID_ARGUMENT"),
        ({"parameters": {"a": {"note": {"id": "id:1"}}}}, "INVALID_ARGUMENT"),
        ({"sources": ["none"]}, "SOURCE_NOT_FOUND"),
        ({"as_of": {"revision": 9}}, "REVISION_OUT_OF_RANGE"),
        ({"valid_at": {"seconds": 1}}, "NO_MEMORY_PACK"),
    ],
)
def test_a_bad_field_is_refused(api, fields, reason):
    with refused(reason):
        api.rows("RETURN 1", **fields)


def test_a_token_reaches_only_its_sources(api):
    api.write("a.md", "- [secret] 1")
    api.write("b.md", source="lab")
    guest = grant(api, sources=["lab"])
    (reply,) = guest.RunQuery(statement="MATCH (n) RETURN n.path, n.secre", all_sources=True)
    assert [row.values[0].text for row in reply.rows] == ["b.md"]
    assert [notice.message for notice in reply.notices] == ["no node has the property `secre`"]
    with refused("PERMISSION_DENIED"):
        guest.rows("RETURN 1")


def test_each_write_is_seen_on_the_event_loop_and_in_a_worker(served_api):
    for n in range(5):
        served_api.write("a.md", f"- [v] {n}")
        for padding in ("", " " * 1000):
            assert served_api.rows(f"MATCH (n) RETURN n.v{padding}") == [[n]]


def test_an_endless_statement_holds_up_nobody_and_stops_when_its_caller_leaves(tmp_path):
    request = RunQueryRequest(statement=ENDLESS, max_seconds=600).SerializeToString()
    with (
        Server(tmp_path) as server,
        connected(server) as api,
        grpc.insecure_channel(server.address) as channel,
    ):
        api.write("a.md")
        assert api.rows("MATCH (n) RETURN n.path") == [["a.md"]]
        run = channel.unary_stream("/notelith.v1.QueryService/RunQuery")
        # More than any pool has workers.
        calls = [run(request) for _ in range(5)]
        eventually(lambda: len(server.children("worker")) >= 2)
        assert api.rows("MATCH (n) RETURN n.path") == [["a.md"]]
        assert not any(call.done() for call in calls)
        for call in calls:
            call.cancel()
        with ThreadPoolExecutor() as pool:
            needing_workers = pool.map(api.rows, ["RETURN 1" + " " * 1000] * 4, timeout=120)
            assert list(needing_workers) == [[[1]]] * 4
        with pytest.raises(grpc.RpcError) as late:
            list(run(request, timeout=0.3))
        assert late.value.code() is grpc.StatusCode.DEADLINE_EXCEEDED
