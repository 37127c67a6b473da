"""Deciding whether typed text is a number, a boolean, a date, a link or only text."""

import re
from datetime import datetime

from notelith.markdown.document import Document
from notelith.v1.parsed_note_pb2 import Entry

# Spellings that every reader prints back unchanged, unlike `01234`, `1.10` or 16 digits.
_EXACT_NUMBER = re.compile(r"(?=.{1,15}\Z)(?!-0\Z)-?(?:0|[1-9][0-9]*)(?:\.[0-9]*[1-9])?")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
_DATE = re.compile(
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
    r"(?:[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?(?:Z|[+-][0-9]{2}:[0-9]{2})?)?"
)
_LINK = re.compile(r"\[\[[^\[\]\r\n]+\]\]")


def is_date(text: str) -> bool:
    """Whether the text is a real ISO date, with or without a time."""
    try:
        return bool(_DATE.fullmatch(text) and datetime.fromisoformat(text))
    except ValueError:
        return False


def is_literal(text: str) -> bool:
    """Whether the text, unquoted, is a number, a boolean or a date."""
    return text in ("true", "false") or bool(_NUMBER.fullmatch(text)) or is_date(text)


def is_exact_literal(text: str) -> bool:
    """Whether the text is a literal that every reader prints back unchanged."""
    return is_literal(text) and bool(_EXACT_NUMBER.fullmatch(text) or not _NUMBER.fullmatch(text))


def is_link(text: str) -> bool:
    """Whether the whole text is one wikilink."""
    return bool(_LINK.fullmatch(text))


def holds_literal(document: Document, entry: Entry) -> bool:
    """Whether the key's value is an unquoted number, boolean or date."""
    text = entry.value.text
    return is_literal(text) and document.text(*document.range(entry.span)).endswith(text)


def stays_unquoted(document: Document, entry: Entry | None, text: str) -> bool:
    """Whether to write the text unquoted: as the old value was, or else as it plainly reads."""
    if entry and entry.value.text:
        return holds_literal(document, entry) and is_literal(text)
    return is_exact_literal(text)


def stays_link(document: Document, entry: Entry | None, text: str) -> bool:
    """Whether the text is a lone wikilink, under a key that is empty or holds a link already."""
    if entry and entry.value.text:
        return is_link(text) and "[[" in document.text(*document.range(entry.span))
    return is_link(text)
