import json

import pytest

from support.api import refused

NOTES = {f"sessions/{n}.md": "---\nwho: secret\n---\nPrivate words." for n in range(5)} | {
    "odds/a.md": "",
    "odds/b.md": "",
}


def suggest(api):
    return api.SuggestTypes(approved_digest=api.SuggestTypes().disclosure.digest)


def names(reply):
    return {each.name: (each.primitive, each.note_count) for each in reply.suggestions.page_types}


def test_without_a_model_it_says_that_these_are_detected(either_api):
    either_api.load(NOTES)
    reply = either_api.SuggestTypes(approved_digest="x")
    assert (names(reply), reply.refined, reply.HasField("disclosure")) == (
        {"session": ("temporal", 5)},
        False,
        False,
    )
    assert "NOTELITH_LLM_URL" in reply.notices[0]


def test_only_what_was_disclosed_is_sent_and_nothing_is_applied(model, either_api):
    api, base = either_api, {"primitive": "concept", "path_prefixes": ["odds/"]}
    revision = api.load(NOTES).revision
    good = [
        {
            "name": "Rehearsals",
            "primitive": "temporal",
            "replaces": "session",
            "aliases": ["meeting"],
        },
        base | {"name": "oddment", "confidence": 7, "reason": "They\nbelong together."},
    ]
    bad = [
        3,
        base | {"name": "person"},
        base | {"name": "a", "primitive": "thing"},
        base | {"name": "b"},
    ]
    bad += [
        base | {"name": "c", "aliases": ["wizard"]},
        base | {"name": "d", "path_prefixes": [1, {}]},
    ]
    model.answers = [429, {"types": good + bad}]
    told = api.SuggestTypes(sample_size=3).disclosure
    assert (model.requests, len(json.loads(told.text)["notes"])) == ([], 3)
    reply = api.SuggestTypes(sample_size=3, approved_digest=told.digest)
    assert model.requests[-1]["messages"][1]["content"] == told.text
    assert not [word for word in ("secret", "Private") if word in json.dumps(model.requests)]
    assert names(reply) == {"rehearsal": ("temporal", 5), "oddment": ("concept", 2)}
    assert (len(reply.notices), reply.suggestions.page_types[1].confidence) == (len(bad), 1)
    assert (api.GetStatus().revision, reply.suggestions.untyped_after) == (revision, 0)
    api.UsePack(files={"files": [{"content": reply.suggestions.manifest}]})
    assert api.found(types=["oddment"]) == ["odds/a.md", "odds/b.md"]
    with refused("STALE_ETAG"):
        api.SuggestTypes(sample_size=3, approved_digest=told.digest)


@pytest.mark.parametrize("answer", [500, 429, 403, b"[", "Sorry.", {"types": "all"}])
def test_a_failing_model_leaves_the_detected_types_and_says_so(api, model, answer):
    api.load(NOTES)
    model.answers = [answer]
    reply = suggest(api)
    assert (names(reply), reply.refined, len(reply.notices)) == (
        {"session": ("temporal", 5)},
        False,
        1,
    )
