"""CSV that a spreadsheet may open: no text of a note becomes a formula in it."""

import csv
import io
import json
import re
from collections.abc import Iterable

# A spreadsheet may skip white space and control characters before the sign, and in East Asian
# locales takes the full-width signs too.
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f\ufeff]*[-=+@－＝＋＠]")


def guarded(text: str) -> str:
    """Put an apostrophe before a text that a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def cell(value: object) -> str:
    """Format a plain JSON value. Text is guarded, None is empty, and the rest is its JSON."""
    if isinstance(value, str):
        return guarded(value)
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Format rows of plain JSON values as RFC 4180 has it, each ending in CRLF."""
    text = io.StringIO()
    csv.writer(text).writerows(map(cell, row) for row in rows)
    return text.getvalue()
