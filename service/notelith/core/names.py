"""How sources and notes' ids are spelt."""

import re

from notelith.core.errors import invalid

DEFAULT_SOURCE = "main"
DEFAULT_LANE = "owner"

_SOURCE_NAME = re.compile(r"[^\W_][\w.-]{0,63}")
_ID = re.compile(r"id:([1-9][0-9]{0,9})")


def source_name(name: str) -> str:
    """The source that a request's field names."""
    if name and not _SOURCE_NAME.fullmatch(name):
        problem = (
            "must be up to 64 letters, digits, `-`, `_` or `.`, starting with a letter or digit"
        )
        raise invalid("source", f"{shown(name)} {problem}")
    return name or DEFAULT_SOURCE


def id_text(id: int) -> str:
    return f"id:{id}"


def id_number(text: str) -> int | None:
    found = _ID.fullmatch(text)
    return int(found[1]) if found and int(found[1]) < 1 << 32 else None


def shown(text: str) -> str:
    """A caller's text, quoted and short enough for a one-line message."""
    return repr(text if len(text) <= 200 else text[:200] + "...")
