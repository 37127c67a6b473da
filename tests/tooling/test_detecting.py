import random
from collections import Counter

import pytest

from notelith._native import snake

# By type: its folder, primitive, frontmatter keys, categories and verbs.
KINDS = {
    "recipe": ("Recipes", "media", ["servings", "cuisine"], ["ingredient", "step"], []),
    "standup": ("standups", "temporal", ["date", "attendees"], ["blocker"], []),
    "book": ("books", "media", ["author", "isbn", "rating"], ["quote"], []),
    "film": ("films", "media", ["director", "rating"], [], ["starring"]),
    "supplier": ("suppliers", "entity", ["phone", "address"], [], ["supplies"]),
    "case_study": ("Case Studies", "concept", ["status"], ["outcome", "lesson_learnt"], []),
    "hive": ("hives", "concept", ["queen", "status"], ["frames"], ["located_at"]),
    "workout": ("workouts", "temporal", ["date", "duration"], ["reps"], []),
}
LAYOUTS = {
    "folders": lambda folder, n: f"{folder}/",
    "nested": lambda folder, n: (
        f"{['work', 'personal/areas'][len(folder) % 2]}/{folder}/{2020 + n % 3}/"
    ),
    "numbered": lambda folder, n: f"0{len(folder) % 10} {folder}/",
    "per client": lambda folder, n: f"acme{'abcde'[n % 5]}/{folder}/",
    "dotted": lambda folder, n: f"vault.{folder}.",
    "flat": lambda folder, n: "",
    "half filed": lambda folder, n: f"{folder}/" if len(folder) % 2 else "inbox/",
}


def vault(seed, layout, size):
    """Notes without types, each lacking some of its kind's fields; and their true types."""
    chance, notes, truth = random.Random(seed), {}, {}
    kinds = chance.sample(sorted(KINDS), chance.randint(4, len(KINDS)))
    for n in range(size):
        type = kinds[int(len(kinds) * chance.random() ** 1.3)]
        folder, _, *parts = KINDS[type]
        keys, categories, verbs = (
            [each for each in part if chance.random() < 0.9] for part in parts
        )
        keys += ["created"] + ["mood"] * (chance.random() < 0.05)
        text = "".join(["---\n", *(f"{key}: 2020-01-{n % 28 + 1:02}\n" for key in keys), "---\n"])
        text += "".join(f"- [{category}] something {n}\n" for category in categories)
        path = f"{LAYOUTS[layout](folder, n)}n{n}x.md"
        notes[path] = text + "".join(f"- {verb} [[n{n // 2}x]]\n" for verb in verbs)
        truth[path] = type
    return notes, truth


def test_kinds_are_told_apart_among_many_fields_that_all_of_them_use(api):
    chance, kinds = random.Random(1), ["kiln", "loom", "lathe", "press"]
    common = ["decision", *(f"remark{number}" for number in range(12))]

    def text(kind):
        used = ["status", *(each for each in common if chance.random() < 0.6)]
        return f"---\n{kind}_size: 1\n---\n" + "".join(f"- [{each}] text\n" for each in used)

    api.load({f"inbox/{number}.md": text(kinds[number % 4]) for number in range(400)})
    found = {(*each.conditions,): each.note_count for each in api.DetectTypes().page_types}
    assert found == {(f"the key `{kind}_size`",): 100 for kind in kinds}


def apply(api):
    found = api.DetectTypes()
    api.EditPack(edits=[{"entry": each.entry} for each in (*found.page_types, *found.extensions)])
    return found


def types(api):
    return {note.path: snake(note.type) for note in api.QueryNotes(page_size=10_000).notes}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("seed", "size"), [(1, 120), (2, 400), (3, 400), (4, 1500)])
def test_nine_in_ten_notes_get_their_type_back(api, layout, seed, size):
    notes, truth = vault(seed, layout, size)
    api.load(notes)
    found = apply(api)
    got = types(api)
    assert sum(type == "note" for type in got.values()) == found.untyped_after
    pairs = Counter((got[path], type) for path, type in truth.items() if got[path] != "note")
    if layout in ("flat", "half filed"):
        # No folder names these, so each true type is matched with one that was found.
        meant = {}
        for (name, type), _ in pairs.most_common():
            if name not in meant and type not in meant.values():
                meant[name] = type
    else:
        meant = {each.name: each.name for each in found.page_types}
        assert {each.name: each.primitive for each in found.page_types}.items() <= {
            name: kind[1] for name, kind in KINDS.items()
        }.items()
    assert (
        sum(count for (name, type), count in pairs.items() if meant.get(name) == type) >= 0.9 * size
    )
    assert not [finding for reply in api.ValidateNotes() for finding in reply.findings]
    api.assert_sound()


def test_nothing_is_offered_that_is_covered_or_has_no_shape(either_api):
    chance = random.Random(1)
    folders = ["people", "Meetings/2024", "misc", "2023", "shelf-01", ""]
    notes = {
        f"{folders[n % 6]}/{n}.md".lstrip("/"): f"- [{chance.choice('ab')}x] y\n" * (n % 6 < 2)
        for n in range(90)
    }
    either_api.load(notes | {"gadgets/one.md": ""})
    found = either_api.DetectTypes()
    assert ([*found.page_types], [*found.extensions], found.manifest) == ([], [], "")


def test_labels_declared_types_and_known_types(api):
    labels = ["[[Books]]", "[[Books]]", "[[Board games]]", "[[Meetings]]", "[[Books]]"]
    notes = {
        f"References/{n}.md": f'---\ncategories: ["{label}"]\n---\n'
        for n, label in enumerate(labels)
    }
    notes |= {f"Templates/{n}.md": text for n, text in enumerate(notes.values())}
    notes |= {f"crew/{n}.md": "---\ntype: Engineers\n---\n" * (n < 4) for n in range(9)}
    api.load(notes)
    found = apply(api)
    described = {t.name: (t.note_count, t.path_prefixes, t.aliases) for t in found.page_types}
    assert described == {
        "engineer": (9, ["crew/"], ["engineers", "person"]),
        "template": (5, ["Templates/"], []),
        "book": (3, [], []),
        "board_game": (1, [], []),
    }
    assert [(t.name, t.conditions) for t in found.extensions] == [
        ("meeting", ["`categories: meetings`"])
    ]
    api.write("meetings/Old.md")
    assert len(api.found(types=["meeting"])) == 2
    assert not api.DetectTypes().page_types
    assert api.LintPack(files={"files": [{"content": found.manifest}]}).pack.name == "detected"


def test_names_stay_text_in_the_manifest(api):
    folders = ["no", "a: b #cs", "📚 Books", "日記", "{x}s", "1e3s"]
    api.load(
        {
            f"{folder}/{n}.md": f"---\n'k{at}: [[x]]': v\n---\n"
            for at, folder in enumerate(folders)
            for n in range(5)
        }
    )
    found = apply(api)
    assert found.untyped_after <= 5
    assert {"book", "日記"} <= set(types(api).values())


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("kepano", {"template", "book", "clipping", "daily"}),
        ("dendron-site", {"topic", "tag", "testimonial"}),
    ],
)
def test_the_public_vaults_get_a_pack_that_fits(api, shared_data, name, expected):
    folder = shared_data / "vaults" / name
    api.load({str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*.md")})
    found = apply(api)
    assert expected <= {each.name for each in found.page_types}
    assert found.untyped_after < 0.1 * found.note_count
    assert not [finding for reply in api.ValidateNotes() for finding in reply.findings]


def test_a_note_in_a_small_inner_folder_counts_for_one_type(api):
    kinds = {"recipes": "servings", "invoices": "amount", "workouts": "reps"}
    api.load(
        {
            f"{owner}/{folder}/{owner} {folder} {n}.md": f"---\n{key}: 1\nkept: yes\n---\n"
            for owner in ("north", "south")
            for folder, key in kinds.items()
            for n in range(2)
        }
    )
    found = api.DetectTypes()
    counts = {each.name: each.note_count for each in found.page_types}
    assert (counts, found.untyped_after) == ({"recipe": 4, "invoice": 4, "workout": 4}, 0)
