"""Earlier versions of large notes are kept compressed, and read back exactly."""

import random

import pytest

from support.api import refused
from support.stores import opened, table


def prose(chance, lines):
    return [f"{chance.getrandbits(200):x} {number}\n" for number in range(lines)]


def text_at(api, ref, revision):
    return api.GetNote(ref=ref, as_of={"revision": revision}).note.content


def stored_texts(folder):
    """The records of the texts, the latest first."""
    with table(folder, "texts") as txn:
        return [(bytes(key), bytes(value)) for key, value in txn.cursor()]


def test_every_version_reads_back_through_edits_moves_deletions_and_retention(api):
    chance = random.Random(1)
    lines, path, seen = prose(chance, 1500), "a.md", {}
    id = api.write(path, "".join(lines)).note.id
    for step in range(170):
        match chance.randrange(12):
            case 0:
                api.MoveNote(ref=id, path=(path := f"{step}.md"))
            case 1:
                api.DeleteNote(ref=id)
                api.RestoreNote(ref=id)
            case 2:
                # One revision that writes another text and goes back.
                writes = [{"write": {"path": path, "content": t}} for t in ("x", "".join(lines))]
                api.BatchWrite(operations=writes)
            case 3 if step > 150:
                lines = prose(chance, chance.choice([3, 200, 900]))
        lines.insert(chance.randrange(len(lines)), f"step {step}\n")
        seen[api.write(path, "".join(lines)).revision] = "".join(lines)
    for oldest in (0, sorted(seen)[60]):
        if oldest:
            api.UpdateRetention(retention={"revisions": max(seen) + 1 - oldest})
        for revision, text in seen.items():
            assert revision < oldest or text_at(api, id, revision) == text
        api.assert_sound()


def test_appends_cost_little_more_than_their_lines(tmp_path):
    text = "".join(prose(random.Random(2), 4000))
    with opened(tmp_path) as api:
        api.write("a.md", text)
        for number in range(40):
            api.EditNote(ref="a", edits=[{"append": f"line {number}"}])
    assert sum(len(value) for _, value in stored_texts(tmp_path)) < 1.7 * len(text)


@pytest.mark.parametrize(("place", "lost"), [(0, [5]), (1, [1, 2, 3, 4]), (3, [1, 2])])
def test_damage_to_a_text_reaches_only_earlier_versions_and_never_from_the_present(
    tmp_path, place, lost
):
    lines = prose(random.Random(3), 500)
    texts = {n: "".join(lines[: 400 + n]) for n in range(1, 6)}
    with opened(tmp_path) as api:
        for text in texts.values():
            api.write("a.md", text)
    key, value = stored_texts(tmp_path)[place]
    with table(tmp_path, "texts") as txn:
        txn.put(key, value[:32] + bytes(len(value) - 32))
    with opened(tmp_path) as api:
        for revision, text in texts.items():
            if revision in lost:
                with refused("STORE_DAMAGED", "fail their checksum"):
                    text_at(api, "id:1", revision)
            else:
                assert text_at(api, "id:1", revision) == text
        assert sum("fail their checksum" in p for p in api.CheckStore().problems) >= len(lost)
