"""Decoding of the edge records of `rust_graph/src/graph/edges.rs`, to copy or rebuild a store."""

from collections.abc import Iterator

from notelith.store.raw import Raw

OUT = ("edges_out", "staged_edges_out")
IN = ("edges_in", "staged_edges_in")
# A record is a key, a count of links, and the revision that bound the edge.
KEY_BYTES, BOUND_AT, RECORD_BYTES = 16, 20, 28


def reverse(key: bytes) -> bytes:
    """Return the edge's key in the table of the other direction. It works for ended edges too."""
    return key[4:8] + key[:4] + key[8:]


def outward_key(table: str, record: bytes) -> bytes:
    """Return the key that a record of one of the tables of edges has in `edges_out`."""
    key = record[:KEY_BYTES]
    return key if table in OUT else reverse(key)


def notes_of(key: bytes) -> list[int]:
    """Return the ids of an edge's two ends, and of the note that asserts it."""
    return [int.from_bytes(key[at : at + 4], "big") for at in (0, 4, 12)]


def verb_of(key: bytes) -> int:
    """Return the number of an edge's verb, without the low bit that marks it as inferred."""
    return int.from_bytes(key[8:12], "big") & ~1


def records(block: bytes) -> Iterator[bytes]:
    """Split a block into its edge records."""
    starts = range(0, len(block) - RECORD_BYTES + 1, RECORD_BYTES)
    return (block[at : at + RECORD_BYTES] for at in starts)


def verbs_in_use(raw: Raw) -> set[int]:
    """Return the numbers of the verbs that any current or ended edge has."""
    blocks = (block for table in OUT for _, block in raw.items(table))
    present = {verb_of(record) for block in blocks for record in records(block)}
    return present | set(map(verb_of, raw.keys("ended_out")))


def next_verb(verb: int, step: int = 1) -> int:
    """Return the next number to probe when a verb's number is taken by another verb."""
    return (verb + 2 * step) % (1 << 32)
