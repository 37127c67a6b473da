import json

import pytest

from support.memory import fact, reasons, relation, said

GOOD = {
    "candidates": [
        fact("role", "diver", quote="dives"),
        fact("pet", "cat", quote="purrs"),
        relation("sent", "Rui"),
        7,
    ]
}


def ingest(api, count=1):
    events = [
        {"id": f"e{n}", "text": "Ines dives.", "candidates": [fact("skill", "x")]}
        for n in range(count)
    ]
    return api.Ingest(events=events, use_model=True)


def test_a_model_is_offered_the_vocabulary_sanitised_and_asked_once(model, monkeypatch, request):
    monkeypatch.setenv("NOTELITH_LLM_KEY", "key")
    api = request.getfixturevalue("served_api")
    model.answers = [429, 400, f"Here:\n```json\n{json.dumps(GOOD)}\n```"]
    reply = ingest(api)
    assert reasons(reply) == ["quote_not_in_event", "relation_not_allowed", "malformed_candidate"]
    assert (reply.accepted, [*reply.model_failures]) == (2, [])
    first, _, last = model.requests
    assert (first["path"], first["headers"]["Authorization"]) == (
        "/v1/chat/completions",
        "Bearer key",
    )
    assert ("response_format" in first, "response_format" in last) == (True, False)
    assert "owned_by" in first["messages"][0]["content"]
    assert "relation_type" not in json.dumps(first)
    ingest(api)
    assert (api.DeriveEvents(use_model=True).changed, len(model.requests)) == (0, 3)
    assert said(api, "Ines") == [("role", "diver"), ("skill", "x")]


@pytest.mark.parametrize(
    "answer",
    [500, 401, 302, b"<html>", b"{}", "I cannot.", {"candidates": 3}, '{"a": "\\ud800"}', "HANG"],
)
def test_a_failing_model_loses_no_event(api, model, monkeypatch, answer):
    monkeypatch.setenv("NOTELITH_LLM_TIMEOUT", "0.2")
    model.answers = [model.HANG if answer == "HANG" else answer]
    reply = ingest(api, 4)
    assert (reply.created, len(reply.model_failures), said(api, "Ines")) == (4, 4, [("skill", "x")])
    assert {request["path"] for request in model.requests} == {"/v1/chat/completions"}
    monkeypatch.delenv("NOTELITH_LLM_TIMEOUT")
    model.answers = [GOOD]
    assert api.DeriveEvents(use_model=True).changed == 4


def test_a_model_that_is_down_is_not_tried_for_every_event(api, model):
    model.answers = [401]
    assert (len(ingest(api, 30).model_failures), len(model.requests)) == (30, 2)


def test_without_a_model_the_event_is_stored_and_the_reply_says_so(api):
    reply = ingest(api)
    assert reply.created == 1
    assert "NOTELITH_LLM_URL" in reply.model_failures[0].reason
