from datetime import UTC, datetime

import pytest

from support.api import refused

NOTES = {
    "people/Zed.md": "---\ntags: [Crew/deck]\nrank: 01\nhome: {port: Leith}\n"
    "created: 2020-01-01\nmodified: 2024-01-01\n---\n- [Born] 1970\n",
    "people/old/amy.md": "---\nlane: shared\nrank: [1, 2]\n"
    "created: 2021-01-01\nmodified: 2025-01-01\n---\nOne of the #crew.\n",
    "peoples/Mid.md": "---\ntype: Work Item\nrank:\n"
    "created: 2022-01-01\nmodified: 1960-01-01\n---\n- [born] late #urgent\n",
}
ZED, AMY, MID = NOTES


def year(number):
    return datetime(number, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ({}, [ZED, AMY, MID]),
        ({"types": ["person"]}, [ZED, AMY]),
        ({"types": ["work_item", "nothing"]}, [MID]),
        ({"tags": ["crew"]}, [ZED, AMY]),
        ({"tags": ["#crew/Deck"]}, [ZED]),
        ({"tags": ["crew", "urgent"]}, []),
        ({"categories": ["born"]}, [ZED, MID]),
        ({"categories": ["born"], "types": ["person"]}, [ZED]),
        ({"folder": "people"}, [ZED, AMY]),
        ({"folder": "./people/old/"}, [AMY]),
        ({"fields": [{"key": "rank"}]}, [ZED, AMY]),
        ({"fields": [{"key": "rank", "value": "01"}]}, [ZED]),
        ({"fields": [{"key": "rank", "value": "2"}]}, [AMY]),
        ({"fields": [{"key": "home.port", "value": "Leith"}]}, [ZED]),
        ({"fields": [{"key": "modified", "value": "2025-01-01"}]}, [AMY]),
        ({"created_after": year(2021), "created_before": year(2022)}, [AMY]),
        ({"updated_before": year(2025)}, [ZED, MID]),
        ({"lane": "owner"}, [ZED, MID]),
        ({"pattern": "people*/*i*"}, [MID]),
    ],
)
def test_a_filter_finds_exactly_its_notes(api, wanted, expected):
    api.load(NOTES)
    api.load(NOTES, source="other")
    assert api.found(**wanted) == expected


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("NOTE_ORDER_UNSPECIFIED", [ZED, AMY, MID]),
        ("NOTE_ORDER_PATH", [ZED, AMY, MID]),
        ("NOTE_ORDER_TITLE", [AMY, MID, ZED]),
        ("NOTE_ORDER_RECENT", [AMY, ZED, MID]),
    ],
)
def test_pages_keep_their_order(api, order, expected):
    api.load(NOTES)
    assert [note.path for note in every(api.QueryNotes, "notes", 1, order=order)] == expected


def every(method, field, page_size, **request):
    token = ""
    while True:
        page = method(page_size=page_size, page_token=token, **request)
        assert 0 < len(getattr(page, field)) <= page_size
        yield from getattr(page, field)
        if not (token := page.next_page_token):
            return


def test_long_lists_are_paged_without_gap_or_repeat(either_api):
    api = either_api
    notes = {
        f"n{number}.md": f"---\ntags: [t{number % 2}, u{number % 3}]\n---\n[[x]] [[y]] [[z]]"
        for number in range(1_500)
    }
    api.load(dict(list(notes.items())[:700]))
    api.load({"elsewhere.md": "[[x]] #t0 #u0"}, source="other")
    api.load(notes)
    wanted = {"tags": ["t0", "u0"]}
    sixths = [f"n{number}.md" for number in range(0, 1_500, 6)]
    assert [n.path for n in every(api.QueryNotes, "notes", 50, filter=wanted)] == sixths
    by_path = every(api.QueryNotes, "notes", 7, filter=wanted, order="NOTE_ORDER_PATH")
    assert [note.path for note in by_path] == sorted(sixths)
    assert len(list(every(api.QueryNotes, "notes", 99, filter=wanted, all_sources=True))) == 251
    links = every(api.ListUnresolvedLinks, "links", 500)
    assert [(k.path, k.target) for k in links] == [(p, name) for p in notes for name in "xyz"]
    assert [node.path for node in every(api.ListOrphans, "notes", 400)] == list(notes)


def test_a_page_token_fits_only_its_own_query(api):
    api.load(NOTES)
    token = api.QueryNotes(page_size=1).next_page_token
    assert [note.path for note in api.QueryNotes(page_token=token).notes] == [AMY, MID]
    for request in (
        {"filter": {"tags": ["crew"]}},
        {"page_token": "é"},
        {"page_token": token[:-4]},
    ):
        with refused("INVALID_PAGE_TOKEN"):
            api.QueryNotes(**{"page_token": token} | request)
    with refused("INVALID_ARGUMENT", "page_size"):
        api.QueryNotes(page_size=-1)
    assert len(api.QueryNotes(page_size=2**31 - 1).notes) == 3
