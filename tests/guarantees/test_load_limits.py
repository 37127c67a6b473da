"""Every limit holds, on a server whose processes are each capped in memory."""

import gzip
import io
import re
import runpy
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from notelith.core import limits
from notelith.core.errors import NotelithError
from notelith.rpc.client import RemoteCaller
from support.api import Api, refused
from support.fake_model import FakeModel
from support.load import capped_server
from support.memory import fact
from support.stores import opened

WORST = runpy.run_path(str(Path(__file__).parents[2] / "tools/worst_shapes.py"))
PEOPLE = 1_100
# A limit on a whole server, and the test in test_load_overload.py that passes it.
OF_A_SERVER = {
    "connections": "test_connections_past_the_limit_are_turned_away",
    "connection_calls": "test_overload_is_refused_and_passes",
    "concurrent_calls": "test_overload_is_refused_and_passes",
    "open_streams": "test_streams_leave_room_for_other_calls",
    "held_bytes": "test_slow_readers_cannot_fill_memory",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    store = tmp_path_factory.mktemp("limits") / "store"
    with (
        closing(FakeModel()) as model,
        capped_server(store, {"NOTELITH_LLM_URL": model.url}) as running,
    ):
        yield running


@pytest.fixture(scope="module")
def api(server):
    with closing(RemoteCaller(server.address, "tester")) as caller:
        api = Api(caller)
        person = "---\ntype: person\n---\nstars [[hub]]\n"
        api.load({"hub.md": "stars"} | {f"p{n}.md": person for n in range(PEOPLE)})
        api.load({f"{n}.md": "" for n in range(limits.ALL["page_size"] + 1)}, source="many")
        api.CreateSource(source={"name": "memory"})
        api.UsePack(source="memory", name="agent-memory")
        yield api


def archive(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, size in members:
            info = tarfile.TarInfo(name)
            info.size = size
            tar.addfile(info, io.BytesIO(bytes(size)))
    return gzip.compress(packed.getvalue(), 1)


def laughs():
    levels = (f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}b]\n" for n in range(1, 20))
    return f"---\na0: &a0 ha\n{''.join(levels)}---\n"


def ingest(api, **event):
    (failure,) = api.Ingest(source="memory", events=[{"text": "said", **event}]).failed
    return failure.reason


def as_actor(server, name):
    with closing(RemoteCaller(server.address, name)) as caller:
        Api(caller).write("a.md")


# Each makes a request for one more than the limit. It is refused, or returns why its item failed.
REFUSED = {
    "note_bytes": lambda api, n: api.write("a.md", "a" * n),
    "links_per_note": lambda api, n: api.write("a.md", "[[a]] " * n),
    "observations_per_note": lambda api, n: api.write("a.md", "- [a] b\n" * n),
    "relation_bytes": lambda api, n: api.write(
        "a.md", f"- r [[a]]{', [[a]]' * 1023} ({'c' * (n // 1024)})"
    ),
    "block_depth": lambda api, n: api.write("a.md", "> " * n + "a"),
    "yaml_depth": lambda api, n: api.write("a.md", f"---\n{'{a: ' * n}b{'}' * n}\n---\n"),
    "yaml_alias_expansion": lambda api, _: api.write("a.md", laughs()),
    "path_bytes": lambda api, n: api.write("a" * (n - 3) + ".md"),
    "folder_depth": lambda api, n: api.write("a/" * n + "a.md"),
    "message_bytes": lambda api, n: api.write("a.md", bytes(n)),
    "import_batch_files": lambda api, n: api.load({f"{at}.md": "" for at in range(n)}),
    "batch_operations": lambda api, n: api.BatchWrite(operations=[{"delete": {"ref": "hub"}}] * n),
    "batch_reads": lambda api, n: api.BatchGetNotes(requests=[{"ref": "hub"}] * n),
    "edits_per_request": lambda api, n: api.EditNote(ref="hub", edits=[{"append": "a"}] * n),
    "filter_terms": lambda api, n: api.found(tags=["t"] * n),
    "ref_bytes": lambda api, n: api.GetNote(ref="a" * n),
    "request_id_bytes": lambda api, n: api.write("a.md", request_id="r" * n),
    "traversal_depth": lambda api, n: api.Traverse(ref="hub", depth=n),
    "traversal_nodes": lambda api, n: api.Traverse(ref="hub", max_nodes=n),
    "traversal_edges": lambda api, n: api.Traverse(ref="hub", max_edges=n),
    "query_bytes": lambda api, n: api.rows("RETURN 1".ljust(n)),
    "query_nesting": lambda api, n: api.rows(f"RETURN {'[' * n}{']' * n}"),
    "query_clauses": lambda api, n: api.rows(f"{'WITH 1 AS a ' * (n - 1)}RETURN a"),
    "query_pattern_size": lambda api, n: api.rows(f"MATCH (){'--()' * (n - 1)} RETURN 1"),
    "query_rows": lambda api, n: api.rows("RETURN 1", max_rows=n),
    "query_memory_bytes": lambda api, n: api.rows("RETURN 1", max_memory_bytes=n),
    "query_seconds": lambda api, n: api.rows("RETURN 1", max_seconds=n),
    "pack_files": lambda api, n: api.UsePack(files={"files": [{"name": "a.yaml"}] * n}),
    "pack_list_items": lambda api, n: api.DismissTypes(types=[f"t{at}" for at in range(n)]),
    "archive_bytes": lambda api, n: api.InstallPack(archive=gzip.compress(bytes(n), 1)),
    "archive_file_bytes": lambda api, n: api.InstallPack(archive=archive([("pack.yaml", n)])),
    "archive_files": lambda api, n: api.InstallPack(archive=archive((f"{a}", 0) for a in range(n))),
    "context_depth": lambda api, n: api.BuildContext(query="hub", depth=n),
    "ingest_batch_events": lambda api, n: api.Ingest(source="memory", events=[{"text": "a"}] * n),
    "event_candidates": lambda api, n: ingest(api, candidates=[fact("employer", "a")] * n),
    "event_id_characters": lambda api, n: ingest(api, id="e" * n),
    "entity_name_characters": lambda api, n: api.Consolidate(
        source="memory", title="t" * n, text="a", events=["e"]
    ),
    "memory_note_characters": lambda api, n: api.Remember(
        source="memory", note={"content": "c" * n}
    ),
    "recalled_items": lambda api, n: api.Recall(source="memory", query="a", subjects=["s"] * n),
    "proposals": lambda api, n: api.ApplyProposals(source="memory", proposals=[{}] * n),
}


def sampled(api, n):
    summary = api.SuggestTypes(source="many", sample_size=n).disclosure.summary
    return int(re.search(r"names of (\d+) notes", summary)[1])


def replayed(api, n):
    api.ConfigureQueryLog(enabled=True, clear=True)
    for _ in range(n):
        api.Search(query="absent")
    return len(api.ReplayQueries(page_size=n).queries)


# Each asks for more than the limit where there is more, and returns how many it got.
CLAMPED = {
    "page_size": lambda api, n: len(api.QueryNotes(source="many", page_size=n).notes),
    "search_hits": lambda api, n: len(api.Search(query="stars", limit=n).hits),
    "experts": lambda api, n: len(api.FindExperts(topic="stars", limit=n).experts),
    "context_notes": lambda api, n: len(
        api.BuildContext(query="memory://*", max_notes=n, max_tokens=100_000).notes
    ),
    "suggestion_sample": sampled,
    "replayed_queries": replayed,
}


def test_no_limit_is_untested(request):
    overload = request.path.with_name("test_load_overload.py").read_text()
    assert all(f"def {test}(" in overload for test in OF_A_SERVER.values())
    own = {name for name in limits.ALL if f"test_{name}" in globals()}
    assert sorted([*REFUSED, *CLAMPED, *OF_A_SERVER, *own]) == sorted(limits.ALL)


@pytest.mark.parametrize("limit", REFUSED)
def test_input_past_a_limit_is_refused_by_name(api, limit):
    before = api.GetStatus().revision
    try:
        message = REFUSED[limit](api, limits.ALL[limit] + 1)
    except NotelithError as refusal:
        assert refusal.reason.name in ("LIMIT_EXCEEDED", "INVALID_PATH")
        message = refusal.message
    assert limit in message
    assert api.GetStatus().revision == before


@pytest.mark.parametrize("limit", CLAMPED)
def test_a_count_past_a_limit_is_clamped(api, limit):
    assert CLAMPED[limit](api, limits.ALL[limit] + 1) == limits.ALL[limit]


def test_actor_bytes(server):
    with refused("LIMIT_EXCEEDED", "actor_bytes"):
        as_actor(server, "a" * (limits.ALL["actor_bytes"] + 1))


def test_reply_bytes(api):
    """Each link comes with its target's title. A short read gets no further than a long one."""
    links = "[[T]] " * (limits.ALL["reply_bytes"] >> 20)
    titled = f"---\ntitle: {'t' * (1 << 20)}\n---\n"
    api.load({"T.md": titled, "short.md": links, "long.md": links + "a" * (1 << 20)}, source="wide")
    for ref in ("short", "long"):
        with refused("LIMIT_EXCEEDED", "reply_bytes"):
            api.GetNote(source="wide", ref=ref)


def test_a_reply_of_repeats_is_refused_before_it_is_built(api):
    """Each would be of 20 GiB."""
    long = "t" * (1 << 20)
    notes = {
        "T.md": f"---\ntitle: {long}\n---\n",
        "links.md": "[[T]] " * 20_000,
        "urls.md": f"---\npermalink: {long}\n---\n" + "- [a] b\n" * 20_000,
    }
    api.load(notes, source="repeats")
    for ref in ("links", "urls"):
        with refused("LIMIT_EXCEEDED", "reply_bytes"):
            api.GetNote(source="repeats", ref=ref)


def test_context_tokens(api):
    most = limits.ALL["context_tokens"]
    api.load({f"{n}.md": "one word after another.\n\n" * 500 for n in range(100)}, source="long")
    reply = api.BuildContext(source="long", query="memory://*", max_tokens=2 * most, max_notes=100)
    assert most * 0.9 < reply.tokens <= most


def test_logged_request_bytes(api):
    api.ConfigureQueryLog(enabled=True, clear=True)
    api.Search(query="a" * (limits.ALL["logged_request_bytes"] + 1))
    (entry,) = api.ReplayQueries().queries
    assert entry.error and not entry.query


def test_query_log_bytes(api):
    most, query = limits.ALL["query_log_bytes"], " " * 16_000 + "a"
    api.ConfigureQueryLog(enabled=True, clear=True)
    for _ in range(most // len(query)):
        api.Search(query="a" + query)
    assert most // 2 < api.ConfigureQueryLog().size <= most + 4 * len(query)


def test_the_deepest_frontmatter_can_be_read_back(api):
    depth = limits.ALL["yaml_depth"]
    api.write("deep.md", f"---\n{'{a: ' * depth}b{'}' * depth}\n---\n", source="deep")
    value = api.GetNote(source="deep", ref="deep").parsed.frontmatter[0].value
    for _ in range(depth - 1):
        value = value.map.entries[0].value
    assert value.text == "b"


@pytest.mark.parametrize("shape", WORST["SHAPES"])
def test_the_worst_shapes_leave_a_sound_store(store, shape):
    """The tool times them at a hundred times this size."""
    notes = WORST["SHAPES"][shape](0.01)
    with opened(store) as api:
        assert [*WORST["steps"](api.caller, notes)][-1] == "delete"
        assert api.files().keys() == notes.keys() - {"a.md"}
        api.assert_sound()
