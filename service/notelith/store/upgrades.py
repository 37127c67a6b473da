"""The steps from each released format to the next.

A step changes a copy, which takes the store's place once every step has succeeded. Backups go
through the same steps. A table that is only added needs none: it starts empty.
"""

from collections.abc import Callable

from notelith import _native
from notelith.core.errors import NotelithError, Reason
from notelith.store import tables
from notelith.store.raw import Raw
from notelith.store.records import pack, unpack

# By the format that the step starts from. It sees that format's tables, and those of the present.
STEPS: dict[int, Callable[[Raw], None]] = {}


def is_needed(found: int, what: str) -> bool:
    """Whether the format `found` needs an upgrade. Raises if it cannot be read at all."""
    if found > tables.FORMAT:
        message = (
            f"{what} has format {found}, and Notelith {_native.VERSION} "
            f"reads up to format {tables.FORMAT}: upgrade Notelith"
        )
        raise NotelithError(Reason.STORE_TOO_NEW, message, format=found)
    if not all(format in STEPS for format in range(found, tables.FORMAT)):
        message = f"{what} has format {found}, which no release of Notelith wrote"
        raise NotelithError(Reason.STORE_DAMAGED, message)
    return found < tables.FORMAT


def upgrade(raw: Raw) -> None:
    """Run every step from the tables' format to the current one."""
    for format in range(unpack(raw.get("meta", b"format") or b""), tables.FORMAT):
        STEPS[format](raw)
        raw.put("meta", b"format", pack(format + 1))
