"""Clustering notes into types by their labels, or by their keys, categories and verbs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from notelith._native import snake
from notelith.services.schema import name_hints
from notelith.services.schema.note_traits import Seen, Sign, sample, shares

_LEAST = 4
_CLUSTERED = 3_000
_MOST_TRAITS = 200
_MOST_LABELS = 40
_MOST_SIGNS = 6
# Two sets that would share this many notes by chance, and share none, are two kinds.
_TELLING_OVERLAP = 5
# The largest parts may all be traits that cut across the kinds, so many are tried as a first kind.
_MOST_STARTS = 40
_NAMED_FROM = 300
# Beside a declared type, these labels name no wider kind.
_NOT_KINDS = ("type", "layout")
# Words in titles that name no kind.
_FILLERS = frozenset(["the", "and", "with", "for", "from", "about", "untitled"])


@dataclass(slots=True)
class Cluster:
    """A group of notes that may be one type, with the traits that identify them."""

    name: str
    # A note with any one of these signs belongs to the cluster.
    signs: list[Sign]
    notes: list[Seen]
    evidence: str
    confidence: float


def by_label(notes: Sequence[Seen]) -> list[Cluster]:
    """Cluster the notes that label themselves, as with `kind: book` or the tag `type/book`."""
    labels = name_hints.known()["labels"]
    keys = "|".join(map(re.escape, labels))
    pattern = re.compile(rf"\n(v(?:{keys})=|t(?:{keys})/)([^\n]+)(?=\n)")
    by_start: defaultdict[str, list[tuple[Seen, list[str]]]] = defaultdict(list)
    for note in notes:
        own = defaultdict(list)
        for start, value in pattern.findall(note.packed):
            own[start].append(value)
        for start, values in own.items():
            by_start[start].append((note, values))
    if not by_start:
        return []
    start, labelled = max(by_start.items(), key=lambda each: (len(each[1]), each[0]))
    counts = Counter(value for _, values in labelled for value in values)
    if len(labelled) < _LEAST or len(counts) > _MOST_LABELS:
        return []
    # Of a note's several labels, the rarest says the most, and so its type is tried first.
    found: dict[str, Cluster] = {}
    for note, values in sorted(labelled, key=lambda each: min(counts[v] for v in each[1])):
        value = min(values, key=lambda each: (counts[each], each))
        if (name := name_hints.singular(value)) and not name_hints.is_container(value):
            cluster = found.setdefault(
                name, Cluster(name, [], [], "They label themselves so.", 0.85)
            )
            cluster.signs += [sign for sign in [(start + value,)] if sign not in cluster.signs]
            cluster.notes.append(note)
    return [*found.values()]


def shared_labels(notes: Sequence[Seen]) -> list[str]:
    """The labels, such as `people` in `categories: People`, that every one of the notes has."""
    starts = tuple(f"v{key}=" for key in name_hints.known()["labels"] if key not in _NOT_KINDS)
    labels = (trait for trait in notes[0].traits if trait.startswith(starts))
    return [t.partition("=")[2] for t in labels if all(note.has((t,)) for note in notes)]


def _masks(notes: Sequence[Seen]) -> dict[Sign, int]:
    """For each common trait, a bit for each note that has it. The commonest come first."""
    masks = defaultdict[Sign, int](int)
    for at, note in enumerate(notes):
        for trait in note.shape:
            masks[trait,] |= 1 << at
    ranked = sorted(masks.items(), key=lambda each: (-each[1].bit_count(), each[0]))
    return {sign: mask for sign, mask in ranked[:_MOST_TRAITS] if mask.bit_count() >= _LEAST}


def _is_shared(mask: int, others: Sequence[int]) -> bool:
    """Whether a trait spans several kinds: its notes split into disjoint sets, not by chance."""
    size = mask.bit_count()
    parts = sorted((mask & other for other in others), key=int.bit_count, reverse=True)
    parts = [part for part in parts if _LEAST <= part.bit_count() <= size - _LEAST]
    for first in parts[:_MOST_STARTS]:
        covered = first
        for part in parts:
            if (covered & part).bit_count() <= 0.02 * part.bit_count():
                covered |= part
        by_chance = first.bit_count() * (covered & ~first).bit_count() / size
        if covered != first and (
            covered.bit_count() >= 0.85 * size or by_chance >= _TELLING_OVERLAP
        ):
            return True
    return False


def _groups(notes: Sequence[Seen]) -> list[tuple[list[Sign], int]]:
    """Each kind's signs, and its notes as bits. A sign is a trait or two that no other kind has."""
    masks = _masks(notes)
    every = [*masks.values()]
    shared = [sign for sign, mask in masks.items() if _is_shared(mask, every)]
    own = {sign: mask for sign, mask in masks.items() if sign not in shared}
    pairs = {a + b: masks[a] & masks[b] for a, b in combinations(shared[:30], 2)}
    pairs = {s: m for s, m in pairs.items() if m.bit_count() >= _LEAST and not _is_shared(m, every)}
    groups: list[tuple[list[Sign], int]] = []
    taken = 0
    for sign, mask in sorted((own | pairs).items(), key=lambda e: (-e[1].bit_count(), len(e[0]))):
        overlap, size = (mask & taken).bit_count(), mask.bit_count()
        if overlap <= 0.1 * size and size - overlap >= _LEAST:
            groups.append(([sign], mask & ~taken))
            taken |= mask
        elif overlap < size:
            for at, (signs, members) in enumerate(groups):
                is_theirs = (mask & members).bit_count() >= max(0.98 * overlap, 0.3 * size)
                if is_theirs and len(signs) < _MOST_SIGNS:
                    groups[at] = [*signs, sign], members | mask & ~taken
                    taken |= mask
                    break
    return groups


def is_mixed(notes: Sequence[Seen]) -> bool:
    """Whether the notes fall into more than one sizeable cluster."""
    some = sample(notes, _CLUSTERED)
    large = [mask for _, mask in _groups(some) if mask.bit_count() >= 0.1 * len(some)]
    return len(large) > 1 or len(by_label(some)) > 1


def by_shape(notes: Sequence[Seen], total: int) -> Iterator[Cluster]:
    """Cluster notes by keys, categories or verbs that most of the source's `total` notes lack."""
    groups, rest = _groups(sample(notes, _CLUSTERED)), list(notes)
    for signs, _ in groups:
        members, others = list[Seen](), list[Seen]()
        for note in rest:
            (members if any(map(note.has, signs)) else others).append(note)
        mine = {note.id for note in members}
        name, origin = _name(members, [note for note in notes if note.id not in mine])
        if not name and (len(groups) > 1 or 2 * len(members) <= total):
            name, origin = f"{name_hints.singular(signs[0][0][1:])}_note", "what marks them"
        if name and members:
            rest = others
            evidence = f"They share what other notes lack. The name comes from {origin}."
            yield Cluster(name, signs, members, evidence, 0.6)


def _words(note: Seen) -> set[tuple[str, str]]:
    *folders, stem = note.path.rpartition(".")[0].split("/")
    found = {
        ("their tag", trait[1:].rpartition("/")[2]) for trait in note.traits if trait[0] == "t"
    }
    found |= {("their folder", folder) for folder in folders}
    return found | {("their files' names", w) for w in re.findall(r"[^\W\d_]{3,}", stem.lower())}


def _name(members: Sequence[Seen], others: Sequence[Seen]) -> tuple[str, str]:
    """Guess a cluster's name. Returns it, or an empty string, and where it comes from."""
    some, rest = sample(members, _NAMED_FROM), sample(others, _NAMED_FROM)
    inside, outside = (Counter(w for note in notes for w in _words(note)) for notes in (some, rest))
    for (origin, word), count in sorted(inside.items(), key=lambda each: (-each[1], each[0])):
        is_theirs = count >= 0.6 * len(some) and outside[origin, word] <= 0.1 * len(rest)
        if (
            is_theirs
            and word not in _FILLERS
            and name_hints.singular(word)
            and not name_hints.is_container(word)
        ):
            return name_hints.singular(word), origin
    # What the others have nearly as often says nothing of these.
    elsewhere = shares(others)
    usual = {
        snake(trait[1:])
        for trait, share in shares(members).items()
        if share >= 0.5 and elsewhere.get(trait, 0) < 0.7 * share
    }
    return name_hints.kind_with(usual), "their fields"
