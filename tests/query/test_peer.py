"""Seeded random statements give the same rows as in ladybug."""

import random
from datetime import date

import pytest

from support.forum import STATES, VERBS, Forum

ladybug = pytest.importorskip("ladybug", reason="it comes with the `bench` extra")


def pattern(rng):
    """A tree of distinct verbs, since ladybug lets a relationship occur twice in a match."""
    types, parts, verbs = [rng.choice(["person", "message", "tag"])], [], dict(VERBS)
    for _ in range(rng.randrange(4)):
        start = rng.randrange(len(types))
        ways = [
            (v, side) for v, ends in verbs.items() for side in (0, 1) if ends[side] == types[start]
        ]
        if ways:
            verb, side = rng.choice(ways)
            other = verbs.pop(verb)[1 - side]
            # Now and then it closes a cycle.
            end = types.index(other) if other in types and rng.random() < 0.3 else len(types)
            types += [other] * (end == len(types))
            arrow = [f"-[:{verb}]->", f"<-[:{verb}]-"][side]
            parts.append(f"(n{start}:{types[start]}){arrow}(n{end}:{other})")
    return ", ".join(parts) or f"(n0:{types[0]})", len(types)


def statement(rng):
    match, width = pattern(rng)

    def node():
        return f"n{rng.randrange(width)}"

    def condition():
        return rng.choice(
            [
                f"{node()}.score {rng.choice(['<', '>=', '<>'])} {rng.randrange(600)}",
                f"{node()}.state IN {rng.sample(STATES, 2)}",
                f"{node()}.posted > date('202{rng.randrange(5)}-06-01')",
                f"{node()}.title ENDS WITH '{rng.randrange(10)}'",
                f"({node()}.state = 'open' OR {node()}.score < {node()}.score)",
            ]
        )

    where = " AND ".join(condition() for _ in range(rng.randrange(3))) or "true"
    a, b = node(), node()
    returned = rng.choice(
        [
            f"{a}.title AS a, {b}.posted AS b",
            f"DISTINCT {a}.state AS a, {b}.state AS b",
            "count(*)",
            f"{a}.state AS a, count(*), min({b}.score), max({b}.posted)",
            f"count(DISTINCT {a}.title)",
            f"{a}.posted AS a, {b}.title AS b ORDER BY a DESC, b SKIP 1 LIMIT 7",
        ]
    )
    return f"MATCH {match} WHERE {where} RETURN {returned}"


def test_random_statements_give_ladybugs_rows(api, tmp_path):
    forum, rng = Forum(600), random.Random(0)
    notes = [*forum.notes().items()]
    rng.shuffle(notes)
    # Some are in the packed base, and the rest in its overlay.
    api.load(dict(notes[:590]))
    api.rows("RETURN 1")
    api.load(dict(notes[590:]))
    with ladybug.Database(str(tmp_path / "peer")) as db, ladybug.Connection(db) as peer:
        forum.load(peer, tmp_path)
        answered = 0
        for text in [statement(rng) for _ in range(300)]:
            theirs = peer.execute(text).get_all()
            theirs = [[str(c) if isinstance(c, date) else c for c in row] for row in theirs]
            arrange = list if "ORDER BY" in text else lambda rows: sorted(rows, key=str)
            assert arrange(api.rows(text)) == arrange(theirs), text
            answered += theirs not in ([], [[0]])
    assert answered > 200
