"""Telling which new file is which old one. Where the evidence fits several, none is paired."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import TypeVar

from notelith.folders.ledger import Agreed
from notelith.folders.survey import Survey

K = TypeVar("K")

_EMPTY = hashlib.sha256().hexdigest()


def pair(left: Mapping[str, Agreed], new: Iterable[str], survey: Survey) -> list[tuple[str, str]]:
    """Moves as (old path, new path), in an order in which each new path is free.

    `left` is the files that are no longer where they were, though another may be there now.
    """
    moves: list[tuple[str, str]] = []
    if not left:
        return moves
    old_paths = _unique((agreed.identity, path) for path, agreed in left.items())
    present = _unique((identity, path) for path, (_, identity) in survey.stamps.items())
    free, unpaired = list(new), []
    while free:
        path = free.pop()
        identity = survey.stamps[path][1]
        if identity and identity in present and (old := old_paths.get(identity)):
            moves.append((old, path))
            if old in survey.stamps:
                free.append(old)
        else:
            unpaired.append(path)

    # A file that was saved by renaming has a new identity too, so its bytes may be copied freely.
    moved = {old for old, _ in moves}
    gone = [path for path in left if path not in moved and path not in survey.stamps]
    if gone:
        survey.read(unpaired)
        found = _unique((survey.checksums.get(path), path) for path in unpaired)
        for checksum, old in _unique((left[path].checksum, path) for path in gone).items():
            if checksum in found and checksum != _EMPTY:
                moves.append((old, found[checksum]))
    return moves


def _unique(items: Iterable[tuple[K, str]]) -> dict[K, str]:
    paths: dict[K, str] = {}
    for key, path in items:
        paths[key] = "" if key in paths else path
    return {key: path for key, path in paths.items() if path}
