"""What the default pack gives. A change here changes every store that uses it."""

TYPES = {
    "writing": ["writing/a", "projects/site/writing/b"],
    "analysis": ["wiki/analysis/a"],
    "guide": ["wiki/guides/a", "wiki/guide/b"],
    "hardware": ["wiki/hardware/a"],
    "architecture": ["wiki/architecture/a"],
    "concept": ["wiki/concepts/a", "wiki/concept/b"],
    "person": ["people/a", "person/b", "notes/people/c", "People/d"],
    "company": ["companies/a", "company/b"],
    "deal": ["deals/a", "deal/b"],
    "yc": ["yc/a"],
    "civic": ["civic/a"],
    "project": ["projects/a", "project/b"],
    "source": ["sources/a", "source/b"],
    "media": ["media/a"],
    "email": ["emails/a", "email/b"],
    "slack": ["slack/a"],
    "calendar-event": ["cal/a", "calendar/b"],
    "note": ["notes/a", "note/b", "notes/meetings/c", "salespeople/d", "concepts/e", "people"],
    "meeting": ["meetings/a", "meeting/b"],
    "conversation": ["conversations/a"],
    "atom": ["atoms/a"],
    "event": ["life/events/a"],
    "diary": ["life/diary/a"],
    "extract_receipt": ["extracts/a"],
}
VAULT = {
    "people/Ines.md": "---\ncompany: Tide\nfounded: [Kelp]\n---\nAdvises [[Fund]]. [[Bob]]",
    "people/Bob.md": "---\ncompanies: ['[[Kelp]]']\n---\nBob backed [[Tide]]. Left [[Fund]].",
    "people/Cy.md": "Cy co-founded [[Fund]] and works at [[Tide]].",
    "companies/Tide.md": "---\nkey_people: [Bob]\npartner: Cy\ninvestors: [{name: Fund}]\n---\n",
    "companies/Kelp.md": "---\nrelated: '[[Tide]]'\nsource: https://kelp.example\n---\n",
    "companies/Fund.md": "",
    "deals/Seed.md": "---\ninvestors: [Bob]\nlead: Fund\n---\n",
    "meetings/May.md": "---\nattendees: [Ines]\n---\nBob works at [[Kelp]]. We missed [[Cy]].",
}
EDGES = """
    Ines works_at Tide, Ines founded Kelp, Ines advises Fund, Ines links_to Bob, Ines attended May,
    Bob works_at Kelp, Bob invested_in Tide, Bob links_to Fund, Bob works_at Tide,
    Bob invested_in Seed, Cy founded Fund, Cy works_at Tide, Cy yc_partner Tide,
    Fund invested_in Tide, Fund led_round Seed, Kelp related Tide,
    May links_to Kelp, May links_to Cy
"""


def test_types_from_paths(api):
    expected = {f"{path}.md": type for type, paths in TYPES.items() for path in paths}
    api.load(dict.fromkeys(expected, "") | {"people/x.md": "---\ntype: Ghost\n---\n"})
    found = {note.path: note.type for note in api.QueryNotes().notes}
    assert found == expected | {"people/x.md": "Ghost"}


def test_edges(api):
    assert not api.load(VAULT).findings
    found = [" ".join(p.rpartition("/")[2].removesuffix(".md") for p in e) for e in api.edges()]
    assert sorted(found) == sorted(edge.strip() for edge in EDGES.split(","))
    assert not api.ListUnresolvedLinks().links
