"""What was said, as recall brings it, and the notes that observing keeps."""

import pytest

from notelith.v1.agent_service_pb2 import FLAG_CODE_CONTRADICTION, PROPOSAL_ACTION_SUPERSEDE
from support.memory import at, chat


def events(reply):
    return [passage.event for passage in reply.passages]


def test_an_answer_is_found_by_the_turn_before_it(either_api):
    api = either_api
    chat(api, ("2026-03-02T10:00", "Where did the spare key go?"), speaker="Bo")
    chat(api, ("2026-03-02T10:01", "Under the blue pot."), ("2026-03-09", "Lovely weather."))
    reply = api.Recall(query="Where is the spare key?")
    assert events(reply) == ["t1", "t2"]
    first = reply.passages[0]
    assert (first.speaker, first.next.text, first.HasField("previous")) == (
        "Bo",
        "Under the blue pot.",
        False,
    )
    assert '- 2026-03-02, "Oda": "Under the blue pot."' in reply.markdown
    assert events(api.Recall(query="spare key", max_passages=0)) == []


def test_a_thread_keeps_its_turns_together_whatever_lies_between(api):
    chat(api, ("2026-01-01", "Which kiln do you use?"), thread="a")
    chat(api, ("2026-01-01", "Unrelated."), thread="b")
    chat(api, ("2026-02-01", "The green one."), extra={"conversation_id": "a"})
    (first, second) = api.Recall(query="kiln").passages
    assert (first.next.event, second.previous.event, second.thread) == ("t3", "t1", "a")


def test_a_speaker_or_a_date_in_the_question_counts(api):
    chat(
        api,
        ("2026-01-05", "Bo, I glazed a bowl, a glazed bowl!"),
        ("2026-04-05", "I glazed a jug."),
    )
    chat(api, ("2026-02-05", "I glazed a cup and went home early."), speaker="Bo Lind")
    assert events(api.Recall(query="What did Bo glaze?"))[0] == "t3"
    assert events(api.Recall(query="What was glazed in April 2026?"))[0] == "t2"
    assert events(api.Recall(query="What happened yesterday?", valid_at=at("2026-02-06"))) == ["t3"]


def test_what_has_been_superseded_is_marked(api):
    chat(api, ("2020", "I work at Acme."), ("2022", "I left Acme, I'm at Globex now."))
    reply = api.Recall(query="Acme")
    marks = {each.event: [fact.value for fact in each.superseded] for each in reply.passages}
    assert marks == {"t1": ["Acme"], "t2": []}
    assert 'Superseded since 2022-01-01: employer "Acme", by "Globex"' in reply.markdown
    assert not api.Recall(query="Acme", valid_at=at("2021")).passages[0].superseded


@pytest.mark.parametrize("budget", [200, 350, 900])
def test_the_budget_holds_and_each_kind_has_a_share(api, budget):
    chat(
        api,
        *(
            (f"2026-01-{day:02}", f"I play the cello. Cello day {day} was {'long ' * 40}.")
            for day in range(1, 29)
        ),
    )
    reply = api.Recall(query="cello", max_tokens=budget, max_passages=28)
    assert (reply.tokens <= budget, reply.truncated) == (True, True)
    assert reply.facts
    assert reply.passages
    assert reply.markdown.count("\n- 2026") == len(reply.passages)


def test_a_message_comes_with_its_sender_its_subject_and_the_part_that_fits(api):
    body = "Nothing much to tell. " * 200 + "The ferry leaves at nine. " + "More of it. " * 200
    head = "From: Rob Vance <rob@v.test>\nSubject: Saturday\nMessage-ID: <m@v.test>\n\n"
    api.Ingest(events=[{"data": (head + body).encode(), "format": "EVENT_FORMAT_EMAIL"}])
    reply = api.Recall(query="When does Rob Vance's ferry leave?")
    (passage,) = reply.passages
    assert (passage.speaker, passage.title) == ("Rob Vance", "Saturday")
    assert "ferry leaves at nine" in passage.text
    assert len(passage.text) < 1100
    assert '"Rob Vance" sent "Saturday"' in reply.markdown


def test_another_lanes_turn_is_no_neighbour(api):
    chat(api, ("2026-01-01", "The kiln is hot."), lane="shared")
    chat(api, ("2026-01-01", "A secret."))
    assert "secret" not in api.Recall(query="kiln", lane="shared").markdown


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [
        ("Agreed!", False),
        ("I love it!", False),
        ("I love your painting.", False),
        ("I love how you did that.", False),
        ("That is my favourite.", False),
        ("It pushed me to do what I love.", False),
        ("Just remember that anything is possible.", False),
        ("We agreed to ship on Fridays.", True),
        ("I prefer short answers.", True),
        ("My favourite colour is green.", True),
        ("Remember that my passport expires in June.", True),
        ("Please always answer in Norwegian.", True),
        ("Never use emojis.", True),
        ("Don't use bullet points.", True),
        ("We switched from Postgres to SQLite.", True),
    ],
)
def test_only_what_stands_alone_is_remembered(api, text, is_kept):
    assert len(chat(api, ("2020", text))[0].remembered) == is_kept


@pytest.mark.parametrize(
    ("older", "newer", "disagree"),
    [
        ("I prefer tea.", "I don't drink tea anymore, I prefer coffee.", True),
        ("User prefers concise explanations.", "User prefers long explanations.", True),
        ("The backend uses Django.", "The backend moved to Litestar.", True),
        ("My favourite colour is green.", "My favourite colour is blue.", True),
        ("The deadline is 3 May.", "The deadline is 9 June.", True),
        ("I prefer tea.", "I prefer coffee over tea.", True),
        ("I prefer short answers.", "Actually I prefer detailed answers now, not short.", True),
        ("I prefer tea.", "I prefer window seats.", False),
        ("The backend uses Django.", "The backend uses Redis.", False),
        ("Ana: I prefer tea.", "Bo: I don't drink tea.", False),
        ("The kiln is hot.", "The kiln is heavy.", False),
    ],
)
def test_a_note_that_contradicts_another_is_noticed(api, older, newer, disagree):
    first = api.Remember(note={"content": older, "timestamp": "2020-01-01"}).note.id
    reply = api.Remember(note={"content": newer})
    assert (FLAG_CODE_CONTRADICTION in [flag.code for flag in reply.flags]) == disagree
    proposed = [p.target for p in api.Evolve().proposals if p.action == PROPOSAL_ACTION_SUPERSEDE]
    assert proposed == [first] * disagree
    marked = {note.id: [*note.contradicted_by] for note in api.Recall(query=older).notes}
    assert marked[first] == [reply.note.id] * disagree


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("What did Oda do in June?", "t3"),
        ("What did Oda say before March 2023?", "t1"),
        ("What happened between February and April 2023?", "t2"),
        ("What was the last thing Oda said?", "t4"),
        ("What did Oda say on 16 March 2023?", "t2"),
    ],
)
def test_a_question_may_ask_only_who_and_when(api, question, first):
    chat(
        api,
        ("2023-01-05", "What can I say?"),
        ("2023-03-16", "Rain."),
        ("2023-06-09", "Sun."),
        ("2023-07-20", "Fog."),
    )
    reply = api.Recall(query=question)
    assert (events(reply)[0], [*reply.notices]) == (first, [])


def test_a_question_about_the_past_gets_the_facts_of_then_first(api):
    chat(api, ("2020", "I work at Acme. I live in Lund."), ("2022", "I joined Globex."))
    reply = api.Recall(query="Where did I work in February 2021?", speaker="Oda")
    assert [fact.value for fact in reply.facts] == ["Acme", "Globex", "Lund"]
    assert "until 2022-01-01" in reply.markdown
