"""Results on standard output and messages on standard error, with control characters escaped."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TextIO

from google.protobuf.message import Message

from notelith._native import display_width
from notelith.cli.json_output import Document, enum_word, to_document
from notelith.v1.finding_pb2 import Finding

# Characters beyond the C0 controls that could control a terminal or reorder a line.
_STEERING = r"\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069"
_UNSAFE_IN_LINE = re.compile(rf"[\x00-\x1f{_STEERING}\ud800-\udfff]")
_UNSAFE_IN_TEXT = re.compile(rf"[\x00-\x08\x0b-\x1f{_STEERING}]")
_UNSAFE_IN_JSON = re.compile(rf"[{_STEERING}\ud800-\udfff]")
# Bytes of a file name that the locale could not decode.
_RAW_BYTES = range(0xDC80, 0xDD00)
_WIDEST_COLUMN = 60


class Output:
    """Prints a command's results and messages, as text or for `--json`."""

    def __init__(self, *, json: bool) -> None:
        self.json = json

    def result(self, document: Message | Document, lines: Iterable[str] = ()) -> None:
        """Print the document with `--json`, and otherwise the lines, which may be lazy."""
        if self.json:
            self.document(document)
        else:
            self.lines(lines)

    def document(self, document: Message | Document) -> None:
        """Print one line of JSON, in UTF-8 whatever the locale. Messages may be nested in it."""
        import json

        line = json.dumps(document, ensure_ascii=False, default=to_document)
        self.data(_UNSAFE_IN_JSON.sub(_json_escape, line).encode() + b"\n")

    def lines(self, lines: Iterable[str]) -> None:
        """Print each string as exactly one line, escaping its control characters."""
        _write(sys.stdout, "".join(f"{printable(line)}\n" for line in lines))

    def text(self, text: str) -> None:
        """Print a note or a diff exactly, in UTF-8. On a terminal, escape control characters."""
        if not is_terminal(sys.stdout):
            self.data(text.encode())
        elif text:
            shown = _UNSAFE_IN_TEXT.sub(_escape, re.sub(r"\r\n?", "\n", text))
            _write(sys.stdout, shown.removesuffix("\n") + "\n")

    def data(self, data: bytes) -> None:
        """Write raw bytes to standard output."""
        if sys.stdout is not None:
            sys.stdout.flush()
            sys.stdout.buffer.write(data)

    def flush(self) -> None:
        """Flush standard output, if there is one."""
        if sys.stdout is not None:
            sys.stdout.flush()

    def tell(self, message: str) -> None:
        """Print one line on standard error, with or without `--json`."""
        with suppress(OSError):
            self.flush()
        with suppress(OSError):
            _write(sys.stderr, f"{printable(message)}\n")

    def remarks(self, lines: Iterable[str]) -> None:
        """Print lines on standard error, except with `--json`, whose document covers them."""
        if not self.json:
            for line in lines:
                self.tell(line)

    def fail(
        self,
        reason: str,
        message: str,
        metadata: Mapping[str, str] | None = None,
        findings: Sequence[Finding] = (),
    ) -> None:
        """Report an error on standard error, and with `--json` also as a document."""
        self.tell(f"notelith: {message}")
        if len(findings) > 1:
            self.remarks(map(finding_line, findings))
        if self.json:
            self.document({"error": error_document(reason, message, metadata, findings)})


def error_document(
    reason: str,
    message: str,
    metadata: Mapping[str, str] | None = None,
    findings: Sequence[Finding] = (),
) -> Document:
    """Build the `error` object that `--json` prints."""
    return {
        "reason": reason.lower(),
        "message": message,
        "metadata": dict(sorted((metadata or {}).items())),
        "findings": list(findings),
    }


def is_terminal(stream: TextIO | None) -> bool:
    """Return whether a stream is open and is a terminal."""
    return stream is not None and not stream.closed and stream.isatty()


def printable(text: str) -> str:
    """Escape line breaks, control characters and undecodable bytes, for one safe line."""
    return _UNSAFE_IN_LINE.sub(_escape, text)


def count(number: int, noun: str) -> str:
    """Format a number with its noun, such as `1 note` or `2 notes`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def place(path: str, line: int) -> str:
    """Format `path:line`, or only the path if `line` is zero."""
    return f"{path}:{line}" if line else path


def finding_line(finding: Finding) -> str:
    """Format a validation finding as `path:line: severity: message [code]`."""
    where, severity = place(finding.path, finding.line), enum_word(finding, "severity")
    unsaid = finding.suggestion and finding.suggestion not in finding.message
    hint = f" (did you mean {finding.suggestion}?)" if unsaid else ""
    return f"{where}: {severity}: {finding.message}{hint} [{enum_word(finding, 'code')}]"


def table(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Align cells in columns. One very long cell does not widen its column."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [
        max((width for width in map(display_width, column) if width <= _WIDEST_COLUMN), default=0)
        for column in zip(*cells, strict=True)
    ]
    for row in cells:
        padded = (
            cell + " " * (w - display_width(cell)) for cell, w in zip(row, widths, strict=True)
        )
        yield "  ".join(padded).rstrip()


def describe_os_error(error: OSError) -> str:
    """Format an `OSError` as `file: cause`, without its error number."""
    cause = error.strerror or str(error)
    named = isinstance(error.filename, str | bytes | os.PathLike)
    return f"{os.fsdecode(error.filename)}: {cause}" if named else cause


def _write(stream: TextIO | None, text: str) -> None:
    if stream is not None:
        encoding = stream.encoding or "utf-8"
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code & 0xFF:02x}" if code in _RAW_BYTES else ascii(match[0])[1:-1]


def _json_escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    # Many JSON readers refuse a lone surrogate, even as an escape.
    return "\ufffd" if 0xD800 <= code <= 0xDFFF else f"\\u{code:04x}"
