import pytest

CLUB = {
    "people/Ada.md": "Grafts pears every spring.\n",
    "people/Bo.md": "Keeps the accounts.\n",
    "people/Cy.md": "Sings.\n",
    "meetings/March.md": "How to graft pears.\n\n- led_by [[Bo]]\n",
    "meetings/April.md": "The budget.\n\n- led_by [[Cy]]\n",
}
PACK = """api_version: gbrain-schema-pack-v1
name: club
version: 1.0.0
extends: null
page_types:
  - {name: person, primitive: entity, path_prefixes: [people/], expert_routing: false}
  - {name: circle, primitive: entity, path_prefixes: [meetings/]}
"""


def names(reply):
    return [(expert.source, expert.title) for expert in reply.experts]


def test_own_text_and_linked_notes_both_count(either_api):
    either_api.load(CLUB)
    ada, bo = either_api.FindExperts(topic="who can graft pears?").experts
    assert (ada.title, ada.line, ada.linked_score) == ("Ada", 1, 0)
    assert "Grafts pears" in ada.snippet
    (why,) = bo.evidence
    assert (bo.title, bo.own_score, bo.score) == ("Bo", 0, why.score)
    assert (why.note.title, [edge.type for edge in why.edges]) == ("March", ["led_by"])


def test_each_source_is_routed_by_its_own_pack(api):
    api.load(CLUB)
    api.load(CLUB, source="club")
    api.UsePack(source="club", files={"files": [{"name": "club.yaml", "content": PACK}]})
    found = names(api.FindExperts(topic="pears", all_sources=True))
    assert sorted(found) == [("club", "March"), ("main", "Ada"), ("main", "Bo")]


def test_types_and_limit(api):
    api.load(CLUB)
    assert names(api.FindExperts(topic="budget", types=["meeting"])) == [("main", "April")]
    reply = api.FindExperts(topic="pears", limit=1)
    assert (len(reply.experts), reply.truncated) == (1, True)


def test_other_matches_do_not_crowd_out_a_candidate(api):
    api.load({f"n/{n}.md": "pears pears" for n in range(320)} | CLUB)
    assert names(api.FindExperts(topic="pears")) == [("main", "Ada")]


@pytest.mark.parametrize("topic", ["", "?", "the of", "zebra " * 200_000], ids=len)
def test_no_answer_is_explained(api, topic):
    assert "no note has any of the types" in api.FindExperts(topic=topic).notices[0]
    api.load({"people/Cy.md": "Sings."})
    reply = api.FindExperts(topic=topic)
    assert not reply.experts
    assert reply.notices
