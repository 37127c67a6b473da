import json
import time
from contextlib import closing
from email.utils import formatdate

import pytest

from support.fake_model import FakeModel
from support.memory import at, chat, fact, reasons, relation, said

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


DIVER = {"candidates": [fact("role", "diver", quote="dives")]}


def test_a_model_sees_the_last_turns_and_the_facts_and_amends_them(api, model):
    chat(api, ("2020-01-01T10:00", "I work at Acme. I live in Lund."))
    chat(api, ("2020-01-01T10:00", "A secret."), lane="shared")
    amending = [
        {"subject": "Oda", "slot": "employer", "action": "end", "quote": "over"},
        fact("location", "Visby", "Oda", action="correct", replaces="Lund", quote="Visby"),
    ]
    model.answers = [{"candidates": amending}]
    event = {
        "time": at("2020-01-01T10:05"),
        "speaker": "Oda",
        "text": "That is over. Make it Visby.",
    }
    api.Observe(event=event, use_model=True)
    instructions = model.requests[0]["messages"][0]["content"]
    background = json.loads(instructions.rpartition("\n")[2])
    assert [turn["text"] for turn in background["earlier_turns"]] == [
        "I work at Acme. I live in Lund."
    ]
    assert [each["value"] for each in background["current_facts"]] == ["Lund", "Acme"]
    assert (said(api, "Oda"), api.DeriveEvents().changed) == ([("location", "Visby")], 0)


def test_a_reasoning_model_is_asked_in_its_own_terms_from_then_on(api, model):
    def answer(request):
        if "max_tokens" in request:
            return 400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        return (400, "'temperature' does not support 0") if "temperature" in request else DIVER

    model.answers = [answer]
    assert ([*ingest(api, 2).model_failures], len(model.requests)) == ([], 4)
    assert {"response_format", "max_completion_tokens"} <= model.requests[-1].keys()


def message(content, **choice):
    return json.dumps({"choices": [{"message": {"content": content}, **choice}]}).encode()


DRAFT = json.dumps({"candidates": [fact("role", "cook", quote="dives")]})


@pytest.mark.parametrize(
    "answers",
    [
        [f"<think>Perhaps {DRAFT}</think>{json.dumps(DIVER)}"],
        [f'Answer as {{"candidates": [...]}}.</think>\n{json.dumps(DIVER)}'],
        [
            message(
                [{"type": "thinking", "text": DRAFT}, {"type": "text", "text": json.dumps(DIVER)}]
            )
        ],
        [lambda request: (422, "no") if "response_format" in request else DIVER],
    ],
    ids=["draft", "unopened", "parts", "422"],
)
def test_only_the_answer_is_taken_of_what_endpoints_send(api, model, answers):
    model.answers = [*answers]
    assert ([*ingest(api).model_failures], said(api, "Ines")) == (
        [],
        [("role", "diver"), ("skill", "x")],
    )


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (message(None, finish_reason="length"), "NOTELITH_LLM_MAX_TOKENS"),
        (message(f"<think>{DRAFT}", finish_reason="length"), "NOTELITH_LLM_MAX_TOKENS"),
        ((404, "The model `x` does not exist"), "404: The model `x` does not exist"),
        ((401, "Incorrect key: hunter2"), "Incorrect key: …"),
    ],
)
def test_a_failure_names_its_cause_and_never_the_key(api, model, monkeypatch, answer, cause):
    monkeypatch.setenv("NOTELITH_LLM_KEY", "hunter2")
    model.answers = [answer]
    assert cause in ingest(api).model_failures[0].reason


def test_refused_events_do_not_starve_the_others(api, model):
    model.answers = [
        lambda r: DIVER if "dives" in r["messages"][1]["content"] else (400, "Filtered.")
    ]
    events = [
        {"id": f"e{n}", "text": text} for n, text in enumerate(["x", "y", "z", "Ines dives."])
    ]
    assert len(api.Ingest(events=events, use_model=True).model_failures) == 3
    assert said(api, "Ines") == [("role", "diver")]


def test_a_wait_that_is_given_as_a_date_is_read(api, model):
    model.answers = [(429, "Later.", ("Retry-After", formatdate(time.time() + 3600, usegmt=True)))]
    assert (len(ingest(api).model_failures), len(model.requests)) == (1, 1)


def test_azures_address_keeps_its_query_and_a_local_model_takes_no_proxy(api, model, monkeypatch):
    with closing(FakeModel()) as proxy:
        monkeypatch.delenv("no_proxy")
        monkeypatch.delenv("NO_PROXY", raising=False)
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("NOTELITH_LLM_URL", f"{model.url}/chat/completions?api-version=1")
        monkeypatch.setenv("NOTELITH_LLM_KEY", "key")
        model.answers = proxy.answers = [DIVER]
        ingest(api)
        (request,) = model.requests
    assert (request["path"], proxy.requests) == ("/v1/chat/completions?api-version=1", [])
    assert (request["headers"]["api-key"], request["headers"]["User-Agent"]) == ("key", "notelith")
