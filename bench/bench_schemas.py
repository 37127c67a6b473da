"""Validation with a schema for every note, and switching to a pack that changes every note."""

from itertools import cycle

from bench.bench_writes import new_notes
from bench.corpus import CATEGORIES, PROSE_VERB, STATUSES, TYPES
from bench.driving import beside, fresh_folders, in_turns, notelith, seconds, stub
from notelith.v1.note_service_pb2 import WriteNoteRequest, WriteNoteResponse


def schema_for(type):
    lines = [f"status(enum): [{', '.join(STATUSES)}]"]
    lines += [f"{category}?(array): string" for category in CATEGORIES[1:]]
    lines += ["part_of?(array): any"]
    fields = "".join(f"  {line}\n" for line in lines)
    return f"---\ntype: schema\nentity: {type}\nschema:\n{fields}---\n"


def test_validate_all(benchmark, own_store, workspace, rounds):
    folder = workspace / "schemas"
    folder.mkdir()
    for type in TYPES:
        (folder / f"{type} schema.md").write_text(schema_for(type))
    (folder / "wrong.md").write_text(f"---\ntype: {TYPES[0]}\n---\n- [status] lost\n")
    notelith("import", folder, "--store", own_store)
    reply = benchmark.pedantic(notelith, ("validate", "--store", own_store), rounds=rounds(3))
    assert [finding["path"] for finding in reply["findings"]] == ["wrong.md"]


def test_validated_write(benchmark, channel, corpus, rounds):
    """Notes of a type that has a schema, in turns with notes of one that has none."""
    checked, plain = TYPES[2:4]
    write = stub(channel, "WriteNote", WriteNoteResponse)
    write(WriteNoteRequest(path="schema.md", content=schema_for(checked)))
    assert write(WriteNoteRequest(path="bare.md", content=f"---\ntype: {checked}\n---\n")).findings

    calls = rounds(1_000)
    requests = {checked: [], plain: []}
    for request in new_notes(corpus):
        for type, own in requests.items():
            own += [request] * (f"\ntype: {type}\n" in request.content)
        if min(map(len, requests.values())) > 2 * calls:
            break
    beside(
        benchmark,
        lambda: write(requests[checked].pop()),
        lambda: write(requests[plain].pop()),
        calls,
    )


def test_switch_pack(benchmark, vault, own_store, workspace, pack_file, corpus, rounds):
    other = workspace / "other.yaml"
    other.write_text(
        pack_file.read_text().replace("bench", "other") + "default_link_type: mentions\n"
    )
    packs = cycle([other, pack_file])
    in_turns(
        benchmark,
        fresh_folders(workspace),
        lambda _: seconds(lambda: notelith("schema", "use", next(packs), "--store", own_store)),
        lambda store: seconds(lambda: notelith("import", vault, "--store", store)),
        rounds(3),
    )
    walk = notelith("traverse", corpus.title(0), "--direction", "out", "--store", own_store)
    assert {"mentions", PROSE_VERB} & {edge["type"] for edge in walk["edges"]} == {"mentions"}


def test_detect_types(benchmark, corpus, workspace, rounds):
    """The corpus without its types. Half is filed by type, and half tells it only by its keys."""
    for note in corpus:
        kind = f"{note.type}_sheet"
        folder = f"{kind}s" if TYPES.index(note.type) % 2 else "inbox"
        file = workspace / "vault" / folder / note.path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(note.text.replace(f"type: {note.type}", f"{kind}: x\n{kind}_id: 1"))
    notelith("import", workspace / "vault", "--store", workspace / "store")
    command = ("schema", "detect", "--store", workspace / "store")
    reply = benchmark.pedantic(notelith, command, rounds=rounds(3))
    assert (len(reply["page_types"]), reply["untyped_after"]) == (len(TYPES), 0)
