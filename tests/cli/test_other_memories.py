"""Importing what other tools export."""

import io
import json
import zipfile

import pytest

ID = "0123456789abcdef0123456789abcde"


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.fixture
def remembering(notelith):
    notelith("schema use agent-memory")
    return notelith


def test_notions_zip_in_a_zip(notelith):
    def export(folder):
        pages = {
            f"{folder}/Trip {ID}1.md": f"# Trip\n\n[Gear](Gear%20{ID}2.md)\n",
            f"{folder}/Gear {ID}2.md": "# Gear\n",
            f"{folder}/map.png": "",
        }
        notelith.files({"n.zip": zipped({"Part-1.zip": zipped(pages)})})
        return notelith.json("import n.zip --format notion")

    first = export("Export-1")
    assert (first["created"], "1 attachment" in first["notices"][0]) == (2, True)
    assert notelith.paths("traverse Trip", "nodes") == [f"Gear {ID}2.md"]
    assert export("Export-2")["unchanged"] == 2


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped({"../out.md": "x"}), "outside its folder"),
        (zipped({"a.html": "x"}), "no Markdown page"),
        (zipped({"a.md": "some text"}).replace(b"some", b"same"), "cannot be unzipped"),
        (b"text", "cannot be unzipped"),
    ],
    ids=range(4),
)
def test_a_bad_zip_is_refused(notelith, data, cause):
    notelith.files({"n.zip": data})
    assert cause in notelith("import n.zip --format notion", status=1).err


def turn(parent, role, text, time, **more):
    message = {"author": {"role": role}, "create_time": time, "content": {"parts": text}} | more
    return {"parent": parent, "message": message}


def test_chatgpts_shown_branch_becomes_events(remembering):
    mapping = {
        "root": {"message": None},
        "old": turn("root", "user", ["I live in Bergen."], 1.7e9),
        "new": turn("root", "user", [{"asset_pointer": "x"}, "I live in Lund."], 1.7e9 + 5),
        "tool": turn("new", "assistant", ["search()"], None, recipient="web"),
        "end": turn("tool", "assistant", ["I live in Paris.\ue200cite\ue201"], None),
    }
    talks = [{"id": "c1", "current_node": "end", "mapping": mapping}, {"id": "c2", "mapping": 3}]
    remembering.files({"e.zip": zipped({"conversations-000.json": json.dumps(talks)})})
    line = "import e.zip --format chatgpt --speaker Ines"
    reply = remembering.json(line, status=1)
    assert (reply["created"], len(reply["notices"]), reply["accepted"] > 0) == (2, 4, True)
    assert reply["failed"][0]["place"] == "e.zip/conversations-000.json, conversation 2"
    facts = remembering.json("facts Ines --all")["facts"]
    assert [(fact["slot"], fact["value"]) for fact in facts] == [("location", "Lund")]
    assert '2023-11-14, "ChatGPT": "I live in Paris."' in remembering("recall Paris").out
    assert remembering.json(line, status=1)["unchanged"] == 2


def test_claudes_text_blocks_become_events(remembering):
    blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "At the neap."}]
    at = "2025-03-01T10:00:00.123456Z"
    messages = [
        {"uuid": "1", "sender": "human", "text": "When is the tide lowest?", "created_at": at},
        {"uuid": "2", "sender": "assistant", "text": "Hm. At the neap.", "content": blocks},
    ]
    remembering.files({"c.json": json.dumps([{"uuid": "c", "chat_messages": messages}])})
    assert "--format claude" in remembering("import c.json --format chatgpt", status=1).err
    assert remembering.json("import c.json --format claude")["created"] == 2
    assert '2025-03-01, "Claude": "At the neap."' in remembering("recall tide").out


def test_a_sender_is_never_guessed(remembering):
    def talk(sender):
        message = {"uuid": "1", "sender": sender, "text": "Low tide.", "created_at": "2025-03-01"}
        return {"uuid": sender, "chat_messages": [message]}

    remembering.files({"c.json": json.dumps([talk("Human"), talk("guest")])})
    (failed,) = remembering.json("import c.json --format claude", status=1)["failed"]
    assert "'guest' is neither" in failed["reason"]
    assert '"Me": "Low tide."' in remembering("recall tide").out


def test_mem0s_list_becomes_memory_notes(remembering):
    memories = [{"id": f"m{n}", "memory": f"Likes [[tea]] {n}", "user_id": "al"} for n in range(19)]
    remembering.files({"m.json": json.dumps({"results": [*memories, {"id": "empty"}]})})
    reply = remembering.json("import m.json --format mem0", status=1)
    assert (reply["created"], reply["failed"][0]["place"]) == (19, "m.json, memory 20")
    assert "top_k" in reply["notices"][0]
    counted = remembering.json(
        "query", "MATCH (m:memory) WHERE 'user/al' IN m.tags RETURN count(m)"
    )
    assert (counted["rows"], remembering.json("links")["links"]) == ([[19]], [])
    assert remembering.json("import m.json --format mem0", status=1)["unchanged"] == 19
