"""Any order of writes and deletes gives the graph that a rebuild gives."""

import random
import unicodedata
from contextlib import closing

import pytest

from notelith.embedded import EmbeddedCaller
from notelith.v1.note_pb2 import Dialect
from support.api import Api

# Few names, in many spellings, so that every tier of resolution and every kind of tie occurs.
STEMS = ["Tern", "tern", "Sea Wall", "sea-wall", "Café", "Cafe\u0301", "C#", "C++", "潮", "Index"]
STEMS += ["b", "Tern (conflict 1)", "Tern 2"]
FOLDERS = ["", "a/", "a/b/", "c/", "people/", "companies/"]
SOURCES = ["main", "far"]


def some_link(rng):
    stem, folder = rng.choice(STEMS), rng.choice(FOLDERS)
    name = rng.choice([stem, stem, folder + stem, f"{folder}{stem}.md", stem.upper()])
    return rng.choice(
        [
            f"- cites [[{name}]]",
            f"- cites [[{name}]] {{subject=[[{rng.choice(STEMS)}]]}}",
            f"See [[{name}#Part|there]] and ![[{name}]].",
            f"She works at [[{name}]].",
            f"[[{rng.choice(SOURCES)}::{name}]] [[memory://{rng.choice(SOURCES)}/{name}]]",
            f"[it](<../{name}>) [[./{name}]]",
            f"[it](<{name}>) [all](<{folder}>) [[{stem}]]\n\n[{stem}]: <{folder}Tern.md>",
            f"- [{rng.choice(['cost', 'size'])}] some #{rng.choice(['red', 'red/dark'])}",
        ]
    )


def some_text(rng):
    keys = {
        "title": rng.choice(STEMS),
        "permalink": rng.choice(STEMS),
        "aliases": f'["{rng.choice(STEMS)}"]',
        "type": rng.choice(["person", "company", "meeting"]),
        "attendees": f'["{rng.choice(STEMS)}"]',
    }
    front = "".join(f"{key}: {value}\n" for key, value in keys.items() if rng.random() < 0.25)
    body = "\n\n".join(some_link(rng) for _ in range(rng.randrange(5)))
    top = rng.choice(["", "", f"# {rng.choice(STEMS)}\n\n", f"title:: {rng.choice(STEMS)}\n\n"])
    return f"---\n{front}---\n{top}{body}\n"


def some_path(rng):
    return f"{rng.choice(FOLDERS)}{rng.choice(STEMS)}.md"


def path_to_write(rng, own):
    """A write replaces the note whose path differs only in Unicode form, so aim at that one."""
    path = some_path(rng)
    forms = (path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path))
    return next((form for form in forms if form in own), path)


def graph_of(api, **as_of):
    """Edges by source and path, so that two stores' ids do not matter."""
    edges = set()
    for source in SOURCES:
        reply = api.Traverse(ref=f"memory://{source}/*", max_nodes=10_000, **as_of)
        at = {node.id: (node.source, node.path) for node in (*reply.starts, *reply.nodes)}
        edges |= {(at[e.from_id], e.type, at[e.to_id], e.inferred) for e in reply.edges}
    return edges


def everything_in(api):
    lists = {}
    for source in SOURCES:
        links = api.ListUnresolvedLinks(source=source, page_size=10_000).links
        lists[source] = (
            sorted((k.path, k.line, k.target, [c.path for c in k.candidates]) for k in links),
            sorted(node.path for node in api.ListOrphans(source=source, page_size=10_000).notes),
            [sorted(api.found(source, tags=["red"])), sorted(api.found(source, types=["person"]))],
        )
    return graph_of(api), lists


def change_something(api, rng, notes):
    source = rng.choice(SOURCES)
    own = notes[source]
    roll = rng.random()
    if roll < 0.25 and own:
        path = rng.choice(sorted(own))
        api.DeleteNote(source=source, ref=path)
        del own[path]
    elif roll < 0.4:
        batch = {some_path(rng): some_text(rng) for _ in range(rng.randrange(8))}
        api.load(batch, source=source)
        own |= batch
    elif roll < 0.5:
        path, first, second = path_to_write(rng, own), some_text(rng), some_text(rng)
        steps = [
            {"write": {"source": source, "path": path, "content": first}},
            {"delete": {"source": source, "ref": path}},
            {"write": {"source": source, "path": path, "content": second}},
        ]
        own.pop(path, None)
        own[api.BatchWrite(operations=steps).results[-1].write.note.path] = second
    else:
        path = path_to_write(rng, own)
        own[path] = some_text(rng)
        api.write(path, own[path], source=source)


@pytest.mark.parametrize("seed", range(12))
def test_rebuild_equals_incremental(api, tmp_path, seed):
    rng = random.Random(seed)
    notes = {source: {} for source in SOURCES}
    api.CreateSource(source={"name": "far"})
    for step in range(120):
        change_something(api, rng, notes)
        if step % 40 == 20:
            api.UpdateSource(name="far", dialect=(dialect := rng.choice(Dialect.values())))
    api.assert_sound()

    with closing(EmbeddedCaller(tmp_path / "rebuilt", "tester")) as caller:
        rebuilt = Api(caller)
        rebuilt.CreateSource(source={"name": "far", "dialect": dialect})
        for source in reversed(SOURCES):
            shuffled = rng.sample(sorted(notes[source].items()), len(notes[source]))
            rebuilt.load(dict(shuffled), source=source)
            assert api.files(source=source) == rebuilt.files(source=source)
        assert everything_in(api) == everything_in(rebuilt)
    assert len(graph_of(api)) > 20


@pytest.mark.parametrize("seed", range(4))
def test_a_read_as_of_a_revision_equals_the_read_made_then(api, seed):
    rng = random.Random(seed)
    notes = {source: {} for source in SOURCES}
    api.CreateSource(source={"name": "far"})
    moments = []
    for step in range(80):
        change_something(api, rng, notes)
        if step % 8 == 0:
            stored = [
                note for s in SOURCES for note in api.QueryNotes(source=s, page_size=1000).notes
            ]
            walks = {note.id: walk_from(api, note.id) for note in stored}
            texts = {note.id: notes[note.source][note.path] for note in stored}
            moments.append((api.GetStatus().revision, walks, texts))
    api.UpdateRetention(retention={"revisions": api.GetStatus().revision + 1 - moments[3][0]})
    assert api.GetStatus().oldest_revision == moments[3][0]
    for revision, walks, texts in moments[3:]:
        for id, walk in walks.items():
            as_of = {"revision": revision}
            assert walk_from(api, id, as_of=as_of) == walk
            assert api.GetNote(ref=id, as_of=as_of).note.content == texts[id]
    api.assert_sound()


def walk_from(api, id, **as_of):
    reply = api.Traverse(ref=id, depth=2, **as_of)
    nodes = sorted((node.id, node.path, node.title, node.depth) for node in reply.nodes)
    return nodes, sorted((edge.from_id, edge.type, edge.to_id) for edge in reply.edges)
