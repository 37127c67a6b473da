import pytest

from support.memory import at, people, reasons, said, tell

FIRST = """\
From: =?utf-8?q?In=C3=AAs_Roca?= <Ines@harbour.example>
To: "Reyl, Tomas" <tomas@harbour.example>, crew@lists.example
Delivered-To: tomas@harbour.example
Date: Wed, 01 May 2024 10:00:00 +0100
Message-ID: <one@harbour.example>
Subject: Tide
 tables
List-Id: The crew <crew.lists.example>
X-Gmail-Labels: Work,Starred
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: text/html; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

<style>p {}</style><p>Mar=E9 alta. I live in Faro.</p>
--b
Content-Disposition: attachment; filename="may.pdf"
Content-Type: application/pdf

%PDF
--b--
"""
LATER = """\
From: tomas@harbour.example
Date: Thu, 02 May 2024 10:00:00 +0000
Message-ID: <{id}@harbour.example>
References: <one@harbour.example>
Subject: {prefix}: Tide tables

From: forged@elsewhere.example
"""


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_headers_give_the_nine_email_relations(either_api, end):
    api = either_api
    messages = [LATER.format(id="two", prefix="Re"), FIRST, LATER.format(id="three", prefix="Fwd")]
    box = "".join(
        f"From x Wed May  1 10:00:00 2024\n{m.replace(chr(10) + 'From ', '')}\n" for m in messages
    )
    event = {"data": box.replace("\n", end).encode(), "format": "EVENT_FORMAT_EMAIL"}
    reply = api.Ingest(events=[event])
    assert (reply.created, [*reply.failed], [*reply.rejected]) == (3, [], [])
    email = {r.name for r in api.GetVocabulary().relations if r.group == "email"}
    assert {verb for _, verb, _ in api.edges()} >= email
    (address,), (sent,) = (r := api.ListFacts(subject="Inês Roca")).facts, r.relations
    assert (address.value, sent.relation, sent.profile) == (
        "ines@harbour.example",
        "sent",
        "email_import",
    )
    assert (sent.event, sent.valid_from.ToDatetime().hour) == ("one@harbour.example", 9)
    assert "Maré alta." in api.GetNote(ref=sent.object.id).note.content
    assert len(api.reached("Thread one@harbour.example", relations=["in"])) == 3
    assert len(api.reached("Topic Tide tables", relations=["about"])) == 3
    assert people(api) == ["Inês Roca", "Reyl, Tomas"]
    assert not [path for path in api.files() if "forged" in path or "Faro" in path]
    assert (api.Ingest(events=[event]).unchanged, api.DeriveEvents().changed) == (3, 0)
    api.Forget(subject="Inês Roca")
    assert not [path for path, data in api.files().items() if b"ines@" in data.lower()]


CALENDAR = """\
BEGIN:VCALENDAR
BEGIN:VEVENT
UID:dive-1
DTSTAMP:20240401T080000Z
DTSTART;TZID=Europe/Lisbon:20240501T090000
DTEND;TZID=Europe/Lisbon:20240501T110000
SUMMARY:Reef dive\\, no
 rth side
LOCATION:Pier 4
ORGANIZER;CN=Ines:mailto:ines@harbour.example
ATTENDEE:mailto:rui@harbour.example
END:VEVENT
BEGIN:VEVENT
UID:feast
DTSTART;VALUE=DATE:20240613
RRULE:FREQ=YEARLY
SUMMARY:Feast
END:VEVENT
END:VCALENDAR
"""


def test_a_calendar_gives_items(api):
    reply = api.Ingest(events=[{"data": CALENDAR.encode(), "format": "EVENT_FORMAT_CALENDAR"}])
    assert (reply.created, [*reply.rejected], len(api.found(types=["calendar_item"]))) == (2, [], 2)
    assert said(api, "Reef dive, north side 2024-05-01", valid_at=at("2024-04-02")) == [
        ("important_event", "2024-05-01T09:00:00+01:00/2024-05-01T11:00:00+01:00"),
        ("located_in", "Pier 4"),
        ("operated_by", "Ines"),
    ]
    assert said(api, "rui@harbour.example") == [
        ("associated_with", "Reef dive, north side 2024-05-01")
    ]
    assert said(api, "Feast 2024-06-13") == [
        ("important_event", "2024-06-13, repeating FREQ=YEARLY")
    ]


@pytest.mark.parametrize("format", ["EMAIL", "CALENDAR", "MARKDOWN"])
def test_a_file_that_is_not_of_its_format_fails_with_the_cause(api, format):
    (failed,) = api.Ingest(
        events=[{"data": bytes(range(8)) * 9, "format": f"EVENT_FORMAT_{format}"}]
    ).failed
    assert failed.error_reason == "UNREADABLE_NOTE"


def test_a_document_offers_its_statements(api):
    text = (
        "---\ntype: person\ncreated: 2020-05-01\n---\nSee [[Reef]].\n\n- [role] @2019-02-01 diver\n"
    )
    text += "- [mood] calm\n- knows [[Rui]]\n- sent [[Rui]]\n"
    event = {
        "data": text.encode("utf-16"),
        "format": "EVENT_FORMAT_MARKDOWN",
        "file_name": "Ines.md",
    }
    assert reasons(api.Ingest(events=[event])) == ["slot_not_writable", "relation_not_allowed"]
    assert said(api, "Ines", valid_at=at("2020")) == [("role", "diver")]
    assert said(api, "Ines") == [("associated_with", "Reef"), ("knows", "Rui"), ("role", "diver")]


LANGUAGES = ("Basque", "Czech", "Dutch")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Hi! I live in Rio de Janeiro and I work at Tidewatch.",
            ["employer Tidewatch", "location Rio de Janeiro"],
        ),
        ("I’ve moved to St. Ives.", ["location St. Ives"]),
        ("My sister Ana is visiting", ["family_member Ana"]),
        ("I called my brother, João Roca, today.", ["family_member João Roca"]),
        ("Well, Rui is my husband.", ["partner Rui"]),
        ("My son Leo doesn't swim.", ["family_member Leo", "parent_of Leo"]),
        ("I'm allergic to tree nuts, sadly.", ["allergy tree nuts"]),
        ("I work as a marine biologist at night", ["role marine biologist"]),
        ("My dog is called Biscuit.", ["pet Biscuit"]),
        ("I don't live in Faro.", []),
        ("It's not true that I live in Faro.", []),
        ("Do I live in Faro?", []),
        ("If I work at Tidewatch, all is well.", []),
        ('Ana wrote "I live in Faro".', []),
        ("> I live in Faro\n\n```\nI work at Acme\n```", []),
        ("I moved to Faro ten years ago.", ["location Faro"]),
        ("I live in Faro or Porto.", []),
        ("I live in fear.", []),
        ("I live in Ana's flat.", []),
        ("She is my sister. My sister is French.", []),
        ("Ana is my sister-in-law. Bo is my friend's tutor.", ["family_member Ana"]),
        ("With my sister, Ana went home.", []),
        ("I am allergic to nothing.", []),
        ("I live in A\u030arhus.", ["location Århus"]),
        ("I\u00a0live  in\u00a0Faro.", ["location Faro"]),
        ("I work at Roca & Reyl.", ["employer Roca & Reyl"]),
        ("I work at Bank of the Azores.", ["employer Bank of the Azores"]),
        ("I live in Frankfurt am Main.", ["location Frankfurt am Main"]),
        ("I live in Faro the whole year.", ["location Faro"]),
        ("I live in Faro and Ana lives in Porto.", ["location Faro"]),
        ("I live in Trinidad and Tobago.", []),
        ("I work at Pier 4.", []),
        ("My name is J. R. Roca.", []),
        ("I speak Basque, Czech and Dutch.", [f"language_spoken {n}" for n in LANGUAGES]),
        ("I speak Basque and cook.", ["language_spoken Basque"]),
        ("I'm allergic to eggs and shellfish.", ["allergy eggs", "allergy shellfish"]),
        ("I'm allergic to cats and love dogs.", ["allergy cats"]),
        ("I work as a diver and travel.", ["role diver"]),
        ("I work as a diver with Rui.", ["role diver"]),
        ("Actually Ana is my sister.", ["family_member Ana"]),
        ("I bought my wife AirPods.", []),
        ("I sent my sister Ana a card.", ["family_member Ana"]),
        ("I'm seeing my dad March 3.", []),
        ("I moved to Faro as a child.", []),
        ("where should I live in Portugal", []),
        ("Rui: I live in Faro", []),
        ("Good news: I live in Faro", ["location Faro"]),
        ("Update: I live in Faro", ["location Faro"]),
    ],
)
def test_only_plain_statements_in_chat_count(api, text, expected):
    api.write("Me.md")
    assert not tell(api, "e", "2020", text=text, profile="chat_realtime").rejected
    assert [" ".join(each) for each in said(api, "Me")] == expected


def test_a_statement_is_about_its_speaker_and_from_its_own_date(api):
    text = "I moved to Faro in 2015."
    tell(api, "a", "2020", text=text, profile="chat_realtime", speaker="Ines")
    assert said(api, "Ines", valid_at=at("2016")) == [("location", "Faro")]
    assert tell(api, "b", "2020", text=text, profile="chat_realtime", lane="shared").accepted == 0
    assert tell(api, "c", "2020", text=text).accepted == 0


def mail(api, text):
    """The stored text of each message."""
    reply = api.Ingest(events=[{"data": text.encode(), "format": "EVENT_FORMAT_EMAIL"}])
    assert ([*reply.failed], [*reply.rejected]) == ([], [])
    return [data.decode() for path, data in sorted(api.files().items()) if ".event." in path]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Ines <i@h.example>; Rui <r@h.example>", ["Ines", "Rui"]),
        ("Ines <i@h.example>, Rui <r@h.example>,", ["Ines", "Rui"]),
        ("Ines [Dock] <i@h.example>, Rui <r@h.example>", ["Ines [Dock]", "Rui"]),
        ("Roca, Ines <i@h.example>, 'Rui' <r@h.example>", ["Roca, Ines", "Rui"]),
        ("=?utf-8?q?In=C3=AAs?= <i@h.example>; r@h.example (Rui; mate)", ["Inês", "Rui; mate"]),
        ("\"'i@h.example'\" <i@h.example>, crew: Rui <r@h.example>;", ["Rui"]),
    ],
)
def test_one_flaw_loses_no_recipient(api, header, names):
    mail(api, f"Message-ID: <m@h.example>\nTo: {header}\n\nHi\n")
    found = [said(api, address) for address in ("i@h.example", "r@h.example")]
    assert [name for each in found for _, name in each] == names


@pytest.mark.parametrize(
    "start",
    [
        "Date: 2024-05-01 10:00:00+01:00\n",
        "Date: soon\nReceived: by h.example; Wed, 1 May 2024 09:00:00 +0000\n",
        "From i@h.example Wed May  1 09:00:00 2024\n",
        "From 17@h Wed May 01 10:00:00 +0100 2024\n",
    ],
)
def test_a_message_with_no_usual_date_is_not_of_today(api, start):
    (text,) = mail(api, f"{start}From: i@h.example\n\nHi\n")
    assert "created: 2024-05-01T09:00:00Z\n" in text


def test_prose_that_starts_with_from_stays_in_its_message(api):
    one = "From x Wed May  1 10:00:00 2024\nMessage-ID: <{}@h.example>\n\n{}\n"
    box = one.format("a", "Hi,\n\nFrom now on\nWind: west\n>From Faro\n") + one.format("b", "Bye\n")
    first, second = mail(api, box)
    assert "Hi,\n\nFrom now on\nWind: west\nFrom Faro\n" in first
    assert "Bye\n" in second


def test_a_message_keeps_all_its_text_labels_and_attachments(api):
    parts = [
        "Content-Type: text/html\n\n<h1>Tides</h1>May<table><tr><td>10</td><td>20</td></table>",
        "Content-Type: image/png; name=map.png\n\nxx",
        "\nAfter the map",
        "Content-Disposition: attachment; filename=log.txt\n\nNot stored",
        "Content-Type: message/rfc822; name=old.eml\n\nSubject: Old\n\nNot stored",
    ]
    head = 'From: i@h.example\nX-Gmail-Labels: Inbox,"Boats, old"\n'
    head += "Content-Type: multipart/mixed; boundary=b\n\n"
    (text,) = mail(api, head + "".join(f"--b\n{part}\n" for part in parts) + "--b--\n")
    assert "Tides May 10 20 After the map" in " ".join(text.split())
    assert "Attachment: old.eml" in text
    assert "Not stored" not in text
    assert api.reached("Label Boats, old", relations=["labeled"])


def test_an_item_may_have_a_duration_and_a_booked_room(api):
    text = CALENDAR.replace("DTEND;TZID=Europe/Lisbon:20240501T110000", "DURATION:PT90M")
    text = text.replace("ATTENDEE:", "ATTENDEE;CUTYPE=ROOM;CN=Pier 4:")
    api.Ingest(events=[{"data": text.encode(), "format": "EVENT_FORMAT_CALENDAR"}])
    when = "2024-05-01T09:00:00+01:00/2024-05-01T10:30:00+01:00"
    assert ("important_event", when) in said(api, "Reef dive, north side 2024-05-01")
    assert people(api) == ["Ines"]
