"""The syntax of source names and note ids, and the quoting of user text in messages."""

import re

from notelith.core.errors import invalid

DEFAULT_SOURCE = "main"
DEFAULT_LANE = "owner"

_SOURCE_NAME = re.compile(r"[^\W_][\w.-]{0,63}")
_ID = re.compile(r"id:([1-9][0-9]{0,9})")


def source_name(name: str) -> str:
    """Validate a request's source name and return it, or the default source if it is empty."""
    if name and not _SOURCE_NAME.fullmatch(name):
        problem = (
            "must be up to 64 letters, digits, `-`, `_` or `.`, starting with a letter or digit"
        )
        raise invalid("source", f"{shown(name)} {problem}")
    return name or DEFAULT_SOURCE


def id_text(id: int) -> str:
    """Format a note's id as the API shows it, such as `id:42`."""
    return f"id:{id}"


def id_number(text: str) -> int | None:
    """Parse a note id such as `id:42`. Returns None if the text is not one."""
    found = _ID.fullmatch(text)
    return int(found[1]) if found and int(found[1]) < 1 << 32 else None


def shown(text: str) -> str:
    """Quote and truncate a caller's text for a one-line message."""
    return repr(text if len(text) <= 200 else text[:200] + "...")
