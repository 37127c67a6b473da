"""A statement's result as a pandas frame, and as a NetworkX graph."""

import sys
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pandas
import pytest

import notelith
from notelith_client import CalendarDuration

NOON = datetime(2026, 7, 20, 12)
OSLO = NOON.replace(tzinfo=ZoneInfo("Europe/Oslo"))
NOTES = {
    "Ada.md": "- wrote [[Notes]] (in 1843)\n- revised [[Notes]]\n",
    "Notes.md": "- about [[Engine]]\n",
    "Engine.md": "",
}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    with notelith.open(tmp_path_factory.mktemp("results")) as client:
        client.import_files(NOTES.items())
        yield client


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([1, 2], "int64"),
        ([2**60 + 1, None], "Int64"),
        ([True, False], "bool"),
        ([True, None], "boolean"),
        ([1, 2.5, None], "float64"),
        ([2**60 + 1, 2.5], "object"),
        (["a", None], "str"),
        ([NOON, None], "datetime64[us]"),
        ([OSLO, None], "datetime64[us, Europe/Oslo]"),
        ([OSLO, NOON.replace(tzinfo=UTC)], "datetime64[us, UTC]"),
        ([OSLO, NOON], "object"),
        ([timedelta(0), timedelta(days=1), None], "timedelta64[us]"),
        ([CalendarDuration(months=1)], "object"),
        ([1, "1", True], "object"),
        ([[1, 2], [3, 4]], "object"),
        ([None], "object"),
        ([], "object"),
    ],
)
def test_a_column_gets_a_dtype_that_loses_nothing(db, values, dtype):
    column = db.execute("UNWIND $values AS v RETURN v", {"values": values}).to_pandas()["v"]
    assert str(column.dtype) == dtype
    for cell, value in zip(column, values, strict=True):
        assert pandas.isna(cell) if value is None else cell == value


def test_dates_beyond_the_range_of_nanoseconds(db):
    days = [date(1066, 10, 14), date(2500, 1, 1)]
    frame = db.execute("UNWIND $days AS day RETURN day", {"days": days}).to_pandas()
    assert list(frame["day"].dt.date) == days


def test_notes_in_cells_group_and_expand(db):
    result = db.execute("MATCH (a) OPTIONAL MATCH (a)-[r]->() RETURN a, a.title, r, {n: 1} AS m")
    counts = result.to_pandas().groupby("a")["r"].count()
    assert {note.title: count for note, count in counts.items()} == {
        "Ada": 2,
        "Notes": 1,
        "Engine": 0,
    }
    frame = result.to_pandas(expand=True)
    assert frame.columns.is_unique
    assert {"a.id", "a.title", "r.from_id", "r.line", "m.n"} <= {*frame.columns}
    assert list(frame[frame["r.type"] == "wrote"]["r.context"]) == ["in 1843"]
    assert frame.attrs == {"revision": result.revision, "truncated": False}


@pytest.mark.parametrize("returned", ["a, r, b", "p", "collect({deep: [p]})", "p, r, a"])
def test_a_graph_has_each_note_and_verb_once(db, returned):
    graph = db.execute(f"MATCH p = (a)-[r]-(b) RETURN {returned}").to_networkx()
    titles = dict(graph.nodes(data="title"))
    assert sorted((titles[a], verb, titles[b]) for a, b, verb in graph.edges) == [
        ("Ada", "revised", "Notes"),
        ("Ada", "wrote", "Notes"),
        ("Notes", "about", "Engine"),
    ]
    (wrote,) = (edge for *_, edge in graph.edges(data=True) if edge["type"] == "wrote")
    assert wrote["context"] == "in 1843"


def test_an_end_that_was_not_returned_has_only_its_id(db):
    graph = db.execute("MATCH (a)-[r:about]->() RETURN r, a").to_networkx()
    assert graph.nodes[db.get("Engine").note.id] == {}
    assert graph.nodes[db.get("Notes").note.id]["path"] == "Notes.md"


def test_what_would_mislead_warns(db):
    with pytest.warns(UserWarning, match=r"graph is empty: .* among n\.title"):
        db.execute("MATCH (n) RETURN n.title").to_networkx()
    assert not db.execute("MATCH (n:absent) RETURN collect(n)").to_networkx()
    result = db.execute("MATCH (n) RETURN n", max_rows=2)
    for convert in (result.to_pandas, result.to_networkx):
        with pytest.warns(UserWarning, match="cut off at 2 rows"):
            assert len(convert()) == 2


@pytest.mark.parametrize(("package", "user"), [("pandas", "_frames"), ("networkx", "_networks")])
def test_a_missing_package_is_named(db, monkeypatch, package, user):
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delitem(sys.modules, f"notelith_client.{user}", raising=False)
    with pytest.raises(ModuleNotFoundError, match=f"pip install {package}"):
        getattr(db.execute("RETURN 1"), f"to_{package}")()
