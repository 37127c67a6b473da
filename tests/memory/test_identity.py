"""Who is who: parties to mail, aliases, and merging and splitting entities."""

import base64

import pytest

from notelith.services.memory.extractors import email
from support.api import refused
from support.memory import chat, people, said

SENDERS = [
    "Alex Kim <alex@harbour.test>",
    "Alex Kim <akim@clinic.test>",
    "Robert Vance <rob@vance.test>",
    "Rob Vance <Rob@vance.test>",
    '"Vance, Robert" <rob@vance.test>',
    "rob@vance.test",
]


def mail(api, senders=SENDERS):
    texts = (f"From: {who}\nMessage-ID: <m{n}@x.test>\n\nHi\n" for n, who in enumerate(senders))
    reply = api.Ingest(events=[{"data": t.encode(), "format": "EVENT_FORMAT_EMAIL"} for t in texts])
    assert ([*reply.failed], [*reply.rejected]) == ([], [])


def sent(api, subject):
    return sorted(each.event[:2] for each in api.ListFacts(subject=subject, slot="sent").relations)


def test_a_party_is_its_address_and_its_names_are_aliases(either_api):
    api = either_api
    mail(api)
    assert people(api) == ["Alex Kim", "Alex Kim", "Robert Vance"]
    assert sent(api, "Vance, Robert") == sent(api, "Rob Vance") == ["m2", "m3", "m4", "m5"]
    for call in (api.ListFacts, api.Forget):
        with refused("AMBIGUOUS_REF", "akim@clinic.test"):
            call(subject="Alex Kim")
    assert api.DeriveEvents().changed == 0
    assert api.Forget(subject="alex@harbour.test").erased_events == ["m0@x.test"]
    assert sent(api, "Alex Kim") == ["m1"]
    assert len(api.Forget(subject="Robert Vance").erased_events) == 4
    assert not [path for path, data in api.files().items() if b"vance" in data.lower()]


def test_a_note_that_has_the_address_is_the_party(api):
    api.write("people/Alex Kim.md", "---\ntype: person\nemail: alex@harbour.test\n---\n")
    mail(api, SENDERS[:2])
    assert (
        api.ListFacts(subject="alex@harbour.test").relations[0].object.path == "people/Alex Kim.md"
    )
    assert (
        api.ListFacts(subject="akim@clinic.test").relations[0].object.path != "people/Alex Kim.md"
    )


def test_an_alias_joins_an_entity_to_a_note(api):
    chat(api, ("2020", "I live in Oslo."), speaker="Rob Vance")
    api.write("people/Robert Vance.md", "---\ntype: person\naliases: [Rob Vance]\n---\n")
    api.DeriveEvents()
    assert said(api, "people/Robert Vance.md") == [("location", "Oslo")]
    assert "memory/entities/Rob Vance.md" not in api.files()


@pytest.mark.parametrize("is_written", [False, True])
def test_a_merge_lasts_is_undone_and_is_split(either_api, is_written):
    api = either_api
    if is_written:
        api.write("Robert.md", "---\ntype: person\n---\nMy own words.\n")
    chat(api, ("2020", "I live in Oslo."), speaker="Rob")
    chat(api, ("2020", "I work at Acme."), speaker="Robert")
    before, both = api.files(), [("employer", "Acme"), ("location", "Oslo")]
    assert api.MergeEntities(subject="Robert", others=["Rob"], validate_only=True).events == ["t1"]
    assert api.files() == before
    merged = api.MergeEntities(subject="Robert", others=["Rob"])
    assert said(api, "Robert") == said(api, "Rob") == both
    api.UndoRevision(revision=merged.revision)
    assert api.files() == before
    api.MergeEntities(subject="Robert", others=["Rob"])
    chat(api, ("2021", "I play the cello."), speaker="Rob")
    assert (len(said(api, "Robert")), api.DeriveEvents().changed) == (3, 0)
    assert api.SplitEntity(subject="Robert", name="Rob").events == ["t1", "t3"]
    assert (said(api, "Robert"), len(said(api, "Rob"))) == (both[:1], 2)
    assert not is_written or b"My own words." in api.files()["Robert.md"]


def test_two_addresses_are_merged_and_parted_by_address(api):
    mail(api, SENDERS[:2])
    api.MergeEntities(subject="alex@harbour.test", others=["akim@clinic.test"])
    assert (people(api), sent(api, "Alex Kim"), api.DeriveEvents().changed) == (
        ["Alex Kim"],
        ["m0", "m1"],
        0,
    )
    assert api.SplitEntity(subject="Alex Kim", name="akim@clinic.test").events == ["m1@x.test"]
    assert people(api) == ["Alex Kim", "Alex Kim"]


def test_two_people_of_one_name_are_split_by_their_events(api):
    chat(api, ("2020", "My sister Sara is here."), ("2021", "My friend Sara is here."))
    reply = api.SplitEntity(subject="Sara", name="Sara Berg", events=["t2"])
    assert (reply.note.title, api.DeriveEvents().changed) == ("Sara Berg", 0)
    assert (said(api, "Sara"), said(api, "Sara Berg")) == (
        [("sibling_of", "Oda")],
        [("friend_of", "Oda")],
    )
    api.UndoRevision(revision=reply.revision)
    assert len(said(api, "Sara")) == 2


def test_a_merge_or_split_that_would_lose_or_guess_is_refused(api):
    api.write("Bo.md", "---\ntype: person\n---\nText.\n")
    chat(api, ("2020", "My friend Al is here."), ("2021", "I live in Oslo."))
    for call, fields, cause in [
        (api.MergeEntities, {"subject": "Al", "others": ["Bo"]}, "text would be lost"),
        (api.MergeEntities, {"subject": "Al", "others": ["al"]}, "other than"),
        (api.SplitEntity, {"subject": "Al", "name": "Alan"}, "no alias"),
        (api.SplitEntity, {"subject": "Al", "name": "Alan", "events": ["t2"]}, "does not name"),
    ]:
        with refused("INVALID_ARGUMENT", cause):
            call(**fields)


def text_of(*parts):
    (event,) = email.read(
        b"From: a@x.test\n" + b"".join(p if isinstance(p, bytes) else p.encode() for p in parts)
    )
    return event.text


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("gb2312", "gbk", "请通知王喆。"),
        ("shift_jis", "cp932", "①会議"),
        ("ks_c_5601-1987", "cp949", "똠방각하"),
        ("windows-874", "cp874", "ประชุม"),
        ("iso-8859-8-i", "iso8859-8", "הפגישה"),
        ("iso-8859-1", "cp1252", "It’s €5"),
        ("us-ascii", "utf-8", "café"),
        ("utf-7", "utf-7", "café"),
    ],
)
def test_mail_keeps_its_text_in_every_charset(label, codec, text):
    word = f"=?{label}?B?{base64.b64encode(text.encode(codec)).decode()}?="
    found = text_of(
        f"Subject: Да {word}\nContent-Type: text/plain; charset={label}\n\n", text.encode(codec)
    )
    assert f"Subject: Да {text}\n" in found
    assert found.endswith(f"\n\n{text}")


def multipart(kind, *parts):
    inside = "".join(f"--{kind}\n{part}\n" for part in parts)
    return f"Content-Type: multipart/{kind}; boundary={kind}\n\n{inside}--{kind}--\n"


@pytest.mark.parametrize(
    ("message", "text"),
    [
        (
            multipart("mixed", "\nSee", "Content-Type: message/rfc822\n\nSubject: Old\n\nthis"),
            "See Subject: Old this",
        ),
        (
            multipart(
                "signed",
                multipart("mixed", "\nOne", "\ntwo"),
                "Content-Type: application/pgp-signature\n\nxx",
            ),
            "One two",
        ),
        (multipart("alternative", "\n", "Content-Type: text/html\n\n<p>Rich</p>"), "Rich"),
        (multipart("alternative", "\nPlain", "Content-Type: text/html\n\n<p>Rich</p>"), "Plain"),
        (
            "Content-Type: text/plain; format=flowed; delsp=yes\n\ntele \nscope\n> a  \n> b\n",
            "telescope > a b",
        ),
    ],
)
def test_mail_keeps_its_text_in_every_nesting(message, text):
    assert " ".join(text_of(message).partition("\n\n")[2].split()) == text


def test_mail_with_only_an_address_moves_to_its_party_once_that_has_a_name(api):
    mail(api, SENDERS[-1:])
    api.Ingest(
        events=[{"data": f"From: {SENDERS[2]}\n\nHi".encode(), "format": "EVENT_FORMAT_EMAIL"}]
    )
    assert (len(sent(api, "Robert Vance")), api.DeriveEvents().changed) == (2, 0)


def test_a_namesake_is_not_forgotten_by_a_mention(api):
    mail(api, SENDERS[:2])
    reply = api.Forget(subject="akim@clinic.test", mentions=True)
    assert (reply.erased_events, sent(api, "Alex Kim")) == (["m1@x.test"], ["m0"])


def test_people_behind_one_address_are_told_apart(api):
    mail(
        api,
        [
            f"{name} <{box}@x.test>"
            for box in ("notifications", "crew")
            for name in (f"Maya {box}", f"Tom {box}")
        ],
    )
    assert sent(api, "Tom notifications") == ["m1"]
    api.SplitEntity(subject="Maya crew", name="Tom crew", events=["m3@x.test"])
    assert (sent(api, "Maya crew"), sent(api, "Tom crew"), api.DeriveEvents().changed) == (
        ["m2"],
        ["m3"],
        0,
    )


def test_a_merged_partys_names_are_one_sender_until_it_is_split(api):
    mail(api, [SENDERS[2], "Bobby V <bobby@home.test>", SENDERS[0]])
    api.MergeEntities(subject="Robert Vance", others=["Bobby V"])
    found = api.Recall(query="What did Robert Vance write?").passages
    assert {each.speaker for each in found[:2]} == {"Robert Vance", "Bobby V"}
    api.SplitEntity(subject="Robert Vance", name="bobby@home.test")
    assert (sent(api, "Bobby V"), sent(api, "Robert Vance")) == (["m1"], ["m0"])
