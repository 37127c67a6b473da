import json
import time

import pytest


def event(id, time, place, **more):
    said = {"subject": "Inês", "slot": "location", "value": place, "quote": place}
    fields = {"id": id, "time": time, "text": f"In {place}.", "candidates": [said], **more}
    return json.dumps(fields, ensure_ascii=False)


@pytest.fixture
def notelith(notelith):
    notelith("schema use agent-memory")
    return notelith


def values(notelith, line):
    return [fact["value"] for fact in notelith.json(line)["facts"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_events_are_read_as_people_save_them(notelith, encoding, end):
    lines = [event("a", "2020-01-01", "Évora"), "", event("b", 1700000000, "Faro")]
    notelith.files({"e.jsonl": end.join(lines).encode(encoding)})
    assert notelith.json("ingest e.jsonl")["created"] == 2
    assert values(notelith, "facts Inês --all") == ["Faro", "Évora"]


def test_a_bad_line_is_named_and_the_rest_goes_in(notelith):
    lines = [
        "{",
        "[]",
        '{"text": []}',
        event("a", "never", "x"),
        event("b", "2020-01-01", "x", lane="attic"),
    ]
    lines += [
        '{"text": "\\ud800"}',
        "[" * 100_000,
        event(7, "2020-01-01", "Faro", mood={"a": None}),
    ]
    reply = notelith.json("ingest -", stdin="\n".join(lines), status=1)
    assert sorted(each["place"] for each in reply["failed"]) == [f"-:{n}" for n in range(1, 8)]
    assert notelith.json("facts Inês")["facts"][0]["event"] == "7"
    assert "mood" in notelith("get 7.event").out


def test_a_folder_of_files_is_ingested_by_their_extensions(notelith):
    message = "From: Rui <rui@x.example>\nMessage-ID: <{}@x>\n\nHello.\n"
    box = "".join(f"From x\n{message.format(n)}\n" for n in (1, 2))
    notelith.files(
        {"in/a.mbox": box, "in/b.eml": message.format(3), "in/c.png": "", "in/D.md": "Hi"}
    )
    reply = notelith.json("ingest in --lane shared")
    assert (reply["created"], reply["skipped"]) == (4, 1)
    assert len(notelith.json("facts Rui --lane shared")["relations"]) == 3
    assert "nowhere" in notelith("ingest nowhere", status=1).err


def test_the_life_of_a_fact(notelith):
    notelith("ingest -", stdin=event("a", "2020-01-01", "Faro"))
    assert notelith("facts Inês").lines == [
        "location  Faro  current, grounded  from 2020-01-01  owner  a"
    ]
    notelith("memory correct Inês location --to Porto --reason Misheard.")
    assert values(notelith, "facts Inês --known-at 2") == ["Faro"]
    assert "  “Misheard.”" in notelith("explain Inês location Porto").lines
    notelith("memory end Inês location --at 2022-01-01")
    assert values(notelith, "facts Inês") == []
    assert values(notelith, "facts Inês --valid-at 2021-01-01 --known-at now") == ["Porto"]
    notelith("memory consolidate Homes --event a", stdin="She moved about.\n")
    assert '- "She moved about."' in notelith("recall who moved").lines
    assert "0 changed" in notelith("memory derive").out
    assert "would erase" in notelith("forget Inês --dry-run").out
    notelith("forget Inês")
    assert notelith.paths("query") == []


def test_memory_notes_go_out_and_come_in(notelith):
    notelith("remember Deploys need a review. --id a --tag workflow")
    notelith("remember Deploys need two reviews. --link refinement=a")
    notelith("memory export")
    assert "--force" in notelith("memory export", status=1).err
    assert notelith.json("memory import --source copy")["created"] == 2
    assert (
        notelith("memory export - --source copy").data
        == (notelith.folder / "memory/notes.json").read_bytes()
    )
    assert "Slots with one value (14)" in notelith("memory vocabulary").lines


def test_evolve_changes_nothing_unless_told(notelith):
    notelith("observe We use Jenkins. --time 2020-01-01")
    notelith("observe We use Drone instead of Jenkins.")
    assert notelith("evolve").out == notelith("evolve").out != ""
    assert "applied 1 proposal" in notelith("evolve --apply").out
    assert len(notelith.json("recall Jenkins")["notes"]) == 1


def test_a_server_evolves_on_a_schedule(notelith):
    notelith("remember We use Jenkins. --time 2020-01-01")
    notelith("remember We use Drone instead of Jenkins.")
    with notelith.spawn("serve --listen 127.0.0.1:0 --evolve-every 0.1s") as server:
        try:
            server.stdout.readline()
            give_up = time.monotonic() + 60
            while notelith.json("evolve")["proposals"] and time.monotonic() < give_up:
                time.sleep(0.05)
        finally:
            server.terminate()
    assert (server.returncode, notelith.json("activity")["changes"][0]["actor"]) == (0, "evolve")


def test_a_date_under_another_key_is_not_taken_for_today(notelith):
    said = {"subject": "Rui", "slot": "location", "value": "Faro", "validFrom": "2010-01-01"}
    lines = [{"text": "Hi", "timestamp": "2020-01-01"}, {"candidates": [said]}]
    reply = notelith.json("ingest -", stdin="\n".join(map(json.dumps, lines)), status=1)
    assert ["`timestamp`" in each["reason"] for each in reply["failed"]] == [True]
    assert values(notelith, "facts Rui --valid-at 2011") == ["Faro"]


def test_numbers_under_other_keys_stay_numbers(notelith):
    notelith("ingest -", stdin='{"id": "a", "depth": {"metres": [1.50, "2"]}}')
    assert r"{\"metres\": [1.50, \"2\"]}" in notelith("get a.event").out
