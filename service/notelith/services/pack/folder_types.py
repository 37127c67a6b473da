"""Finding the folders, and the levels of dotted names, that each hold one kind of note."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from notelith.schema.pack import Pack, narrows
from notelith.services.pack import trait_types
from notelith.services.schema import name_hints
from notelith.services.schema.note_traits import Seen, profile

# The fewest notes that make a type, when the folder is and is not named for a kind of note.
_LEAST_NAMED = 3
_LEAST_UNNAMED = 5
_LEAST_LARGE = 20
_DEEPEST = 8
_LONGEST_PREFIX = 200


@dataclass
class FolderNode:
    """A folder, or one level of Dendron-style dotted file names, with the notes under it."""

    name: str = ""
    # It ends in `/` or `.`, unless it is the root.
    prefix: str = ""
    depth: int = 0
    # At any depth.
    notes: list[Seen] = field(default_factory=list)

    @cached_property
    def children(self) -> list["FolderNode"]:
        """The folders and dotted levels directly below this one, sorted by prefix."""
        start, files = len(self.prefix), list[Seen]()
        below: defaultdict[str, list[Seen]] = defaultdict(list)
        for note in self.notes if self.depth < _DEEPEST else ():
            end = note.path.find("/", start)
            (files if end < 0 else below[note.path[start : end + 1]]).append(note)
        # Dendron's levels are the parts of a file's name.
        dots = [note.path.count(".", start) for note in files]
        if self.prefix.endswith(".") or 2 * (len(dots) - dots.count(1)) > len(dots):
            levels = [note.path[start : note.path.find(".", start) + 1] for note in files]
            for note, level, count in zip(files, levels, dots, strict=True):
                if count > 1:
                    below[level].append(note)
            # The note that heads a level starts as those below it do.
            for note, level, count in zip(files, levels, dots, strict=True):
                if count == 1 and level in below:
                    below[level].append(note)
        return [
            FolderNode(rest[:-1], self.prefix + rest, self.depth + 1, notes)
            for rest, notes in sorted(below.items())
            if start + len(rest) <= _LONGEST_PREFIX
        ]

    @cached_property
    def profile(self) -> frozenset[str]:
        """The traits that at least half of its notes have."""
        return profile(self.notes)

    def without(self, others: Sequence["FolderNode"]) -> "FolderNode":
        """A copy of this folder without the notes of `others`."""
        if not others:
            return self
        taken = {note.id for other in others for note in other.notes}
        rest = [note for note in self.notes if note.id not in taken]
        return FolderNode(self.name, self.prefix, self.depth, rest)


def _differ(one: frozenset[str], other: frozenset[str]) -> bool:
    return bool(one) and 2 * len(one & other) < len(one | other)


def kinds(notes: list[Seen], pack: Pack) -> dict[str, list[FolderNode]]:
    """Find the folders that suggest a type, grouped by the singular of their name.

    Each holds only the notes that no deeper one has.
    """
    found: defaultdict[str, list[FolderNode]] = defaultdict(list)
    for folder in _within(FolderNode(notes=notes), pack):
        found[name_hints.singular(folder.name)].append(folder)

    def is_enough(folders: list[FolderNode]) -> bool:
        own = [note for folder in folders for note in folder.notes]
        if not name_hints.is_kind(folders[0].name, pack):
            return len(own) >= _LEAST_UNNAMED
        return len(own) >= _LEAST_NAMED - all(name_hints.is_dated(note.path) for note in own[:3])

    return {name: folders for name, folders in found.items() if name and is_enough(folders)}


def _within(parent: FolderNode, pack: Pack) -> Iterator[FolderNode]:
    # Many folders of one shape are named for their subjects, and hold one kind between them.
    large = [child for child in parent.children if len(child.notes) >= _LEAST_UNNAMED]
    shapes = Counter(child.profile for child in large if not name_hints.is_kind(child.name, pack))
    for child in parent.children:
        if name_hints.is_kind(child.name, pack):
            yield from _of_a_kind(child, pack)
            continue
        deeper = list(_within(child, pack))
        yield from deeper
        rest = child.without(deeper)
        if len(rest.notes) < _LEAST_UNNAMED or name_hints.is_container(child.name):
            continue
        stands_out = rest.profile and shapes[child.profile] < 3
        is_plain_topic = not rest.profile and child.depth == 1 and not deeper
        if (stands_out or is_plain_topic) and not trait_types.is_mixed(rest.notes):
            yield rest


def nested_kinds(notes: list[Seen], pack: Pack) -> dict[str, list[FolderNode]]:
    """Find the folders of another kind among the notes that take their type from a prefix."""
    by_type: defaultdict[str, list[Seen]] = defaultdict(list)
    for note in notes:
        if not note.declared and note.type in pack.types:
            by_type[note.type].append(note)
    found: defaultdict[str, list[FolderNode]] = defaultdict(list)
    for type, own in by_type.items():
        prefixes = pack.types[type].path_prefixes
        for name, folders in kinds(own, pack).items() if prefixes else ():
            for folder in folders:
                wider = [prefix for prefix in prefixes if narrows(folder.prefix, prefix)]
                if name == type or not wider or not name_hints.is_kind(folder.name, pack):
                    continue
                # A prefix matches at any depth, so the type's own folder may be `work/people/`.
                if f"/{folder.prefix.lower()}".endswith(tuple(f"/{p.lower()}" for p in wider)):
                    continue
                # `People/Friends/` alone holds people, while `Stuff/` says nothing of its notes.
                is_alone = len(folder.notes) == len(own)
                if not is_alone or name_hints.is_container(type):
                    found[name].append(folder)
    return found


def _is_apart(inner: FolderNode, rest: FolderNode, pack: Pack) -> bool:
    # A plural name and one distinct key are not enough to make a folder another kind.
    is_marked = len(inner.profile) > 1 or name_hints.is_known(inner.name, pack)
    return is_marked and _differ(inner.profile, rest.profile)


def _of_a_kind(folder: FolderNode, pack: Pack) -> Iterator[FolderNode]:
    """Yield the subfolders whose names and traits mark another kind, then the folder's rest."""
    inner = [each for each in _within(folder, pack) if name_hints.is_kind(each.name, pack)]
    inner = [each for each in inner if len(each.notes) >= _LEAST_NAMED]
    rest = folder.without(inner)
    # Large folders side by side, each with keys of its own, are kinds whatever lies around them.
    large = [each for each in inner if len(each.notes) >= _LEAST_LARGE]
    if len(large) > 1 and len({each.profile for each in large}) == len(large):
        inner = large + [
            each
            for each in inner
            if len(each.notes) < _LEAST_LARGE and (not rest.notes or _is_apart(each, rest, pack))
        ]
    elif rest.notes:
        inner = [each for each in inner if _is_apart(each, rest, pack)]
    elif (
        len({each.profile for each in inner}) == 1
        and len({name_hints.singular(e.name) for e in inner}) > 1
    ):
        inner = []
    yield from inner
    if (rest := folder.without(inner)).notes:
        yield rest
