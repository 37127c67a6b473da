"""The comparisons and chosen fields of the Python SDK's `query` and `traverse`."""

from datetime import date

import pytest

from notelith_client import GraphNote, connect, to_native
from support.servers import Server

NOTES = {
    "Emma.md": "---\nrating: 7\nread: 2026-03-01\nlent: true\n---\n- [by] [[Jane]]\n",
    "Jane.md": "- wrote [[Emma]]\n",
    "Persuasion.md": "---\nrating: 10\nread: 2026-07-20\nlent: false\n---\n",
    "Sanditon.md": "---\nrating: 5.5\n---\n",
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    store = tmp_path_factory.mktemp("fields") / "store"
    with Server(store) as server, connect(server.address) as client:
        client.import_files(NOTES.items())
        yield client


@pytest.mark.parametrize(
    ("condition", "initials"),
    [
        (("rating", "=", 7), "E"),
        (("rating", "!=", 7), "PS"),
        (("rating", "<", 7), "S"),
        (("rating", "<=", 7), "ES"),
        (("rating", ">", 7), "P"),
        (("rating", ">=", 7), "EP"),
        (("rating", "in", [5.5, 10]), "PS"),
        (("rating", "between", (5.5, 7)), "ES"),
        (("rating", "absent"), "J"),
        (("read", ">", date(2026, 6, 1)), "P"),
        (("lent", "=", True), "E"),
    ],
)
def test_comparisons(client, condition, initials):
    found = client.query(where=[condition], order="title")
    assert "".join(note.title[0] for note in found) == initials


def test_chosen_fields(client):
    (note,) = client.query(fields={"lent": "true"}, select=["rating", "read", "by", "absent"])
    jane = GraphNote(client.get("Jane").note.id, "main", "Jane.md", "Jane", "note")
    fields = {name: to_native(value) for name, value in note.fields.items()}
    assert fields == {"rating": 7, "read": date(2026, 3, 1), "by": jane}
    (node,) = client.traverse("Jane", select="rating").nodes
    assert to_native(node.fields["rating"]) == 7
