"""An agent as the extractor: observing with facts of its own, amending and forgetting."""

import json

import pytest


@pytest.fixture
def agent(agent):
    agent.api.UsePack(source=agent.project, name="agent-memory")
    return agent


def held(agent, subject="Me"):
    return sorted(each["value"] for each in agent.json("facts", subject=subject)["facts"])


def test_an_agents_facts_and_endings_pass_the_sanitiser(agent):
    assert "employer" in agent.json("memory_vocabulary")["slots_with_one_value"]
    facts = [
        {"slot": "employer", "value": "Acme", "quote": "Acme pays"},
        {"slot": "mood", "value": "x"},
    ]
    reply = agent.json(
        "observe", text="Acme pays my bills. I live in Lund.", time="2020-01-01", facts=facts
    )
    assert (len(reply["refused"]), "employer" in reply["vocabulary"]["slots_with_one_value"]) == (
        1,
        True,
    )
    assert held(agent) == ["Acme", "Lund"]
    ending = json.dumps([{"slot": "employer", "action": "end"}])
    agent.json("observe", text="They let me go.", time="2021-01-01", facts=ending)
    assert held(agent) == ["Lund"]
    (passage,) = agent.json("recall", query="Who pays the bills?")["passages"]
    assert [each["value"] for each in passage["superseded"]] == ["Acme"]


def test_an_agent_amends_and_forgets_only_when_it_confirms(agent):
    agent.json("observe", text="I live in Lund.", speaker="Oda", event="e")
    agent.json("amend_fact", action="correct", subject="Oda", slot="location", new_value="Visby")
    assert held(agent, "Oda") == ["Visby"]
    before = agent.files()
    assert agent.json("forget", subject="Oda")["paths"]
    assert agent.files() == before
    agent.json("forget", subject="Oda", confirm=True)
    assert not [text for text in agent.files().values() if "Oda" in text]


def test_the_schema_of_observe_spells_out_a_fact(agent):
    facts = agent.tools()["observe"].input_schema["properties"]["facts"]
    assert {"slot", "quote", "action"} <= facts["items"]["properties"].keys()
