"""Edges as `rust_graph/src/edges.rs` lays them out, for compaction and repair."""

from collections.abc import Iterator

from notelith.store.raw import Raw

OUT = ("edges_out", "staged_edges_out")
IN = ("edges_in", "staged_edges_in")
# A record is a key, a count of links, and the revision that bound the edge.
KEY_BYTES, BOUND_AT, RECORD_BYTES = 16, 20, 28


def reverse(key: bytes) -> bytes:
    """The same edge's key in the table of the other direction. It may be an ended one."""
    return key[4:8] + key[:4] + key[8:]


def notes_of(key: bytes) -> list[int]:
    return [int.from_bytes(key[at : at + 4], "big") for at in (0, 4, 12)]


def verb_of(key: bytes) -> int:
    """The lowest bit only says that the verb was inferred."""
    return int.from_bytes(key[8:12], "big") & ~1


def records(block: bytes) -> Iterator[bytes]:
    starts = range(0, len(block) - RECORD_BYTES + 1, RECORD_BYTES)
    return (block[at : at + RECORD_BYTES] for at in starts)


def verbs_in_use(raw: Raw) -> set[int]:
    blocks = (block for table in OUT for _, block in raw.items(table))
    present = {verb_of(record) for block in blocks for record in records(block)}
    return present | set(map(verb_of, raw.keys("ended_out")))


def next_verb(verb: int, step: int = 1) -> int:
    """A verb whose number is taken gets the next."""
    return (verb + 2 * step) % (1 << 32)
