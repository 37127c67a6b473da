import statistics

from bench.peers import basic_memory as peer
from notelith import _native


def statements_in(notes):
    return sum(len(note.categories) + len(note.links) for note in notes)


def time_parsing(benchmark, files, rounds):
    """The seconds are those inside the native loop, without copying the files into it."""
    ours, bare = [], []

    def both():
        bare.append(_native.time_parsers(files, bare=True)[0])
        seconds, found = _native.time_parsers(files, bare=False)
        ours.append(seconds)
        return found

    found = benchmark.pedantic(both, rounds=rounds)
    benchmark.extra_info.update(
        seconds=statistics.median(ours),
        yardstick=statistics.median(bare),
        notes=len(files),
        bytes=sum(len(data) for _, data in files),
    )
    return found


def test_parse(benchmark, corpus, rounds):
    notes = list(corpus)
    files = [(note.path, note.text.encode()) for note in notes]
    assert time_parsing(benchmark, files, rounds(5)) == statements_in(notes)


def test_parse_real_vaults(benchmark, real_vaults, rounds):
    files = [(file.name, file.read_bytes()) for file in sorted(real_vaults.rglob("*.md"))]
    assert time_parsing(benchmark, files, rounds(20)) > 0


def test_parse_basic_memory(benchmark, basic_memory, hundred_notes):
    corpus, folder = hundred_notes
    seconds, found = benchmark.pedantic(peer.time_parse, (basic_memory, folder))
    assert found == statements_in(corpus)
    benchmark.extra_info.update(seconds=seconds, notes=corpus.count)
