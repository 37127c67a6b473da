"""The text of a message's headers and body, as a mail client would show it."""

import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import EmailMessage
from html.parser import HTMLParser

import webencodings  # type: ignore[import-untyped]

from notelith.services.memory.layout import tidy

_ENCODED_WORDS = re.compile(r"=\?[^?\s]+\?[bq]\?[^?]*\?=(?:\s*=\?[^?\s]+\?[bq]\?[^?]*\?=)*", re.I)
_ENCLOSED_HEADERS = ("From", "Date", "Subject", "To")
_BLOCKS = ("br", "p", "div", "li", "tr", "table", "blockquote", "pre", "hr", "dt", "dd")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")


def decoded(data: bytes, label: str | None) -> str:
    """Decode by a charset's label, which means what it does on the web: `gb2312` is GBK."""
    label = (label or "").partition("*")[0].lower()
    # Many mailers say ASCII or nothing, and send UTF-8 or Windows-1252.
    if label in ("", "us-ascii", "ascii", "utf-8", "utf8", "unknown-8bit"):
        text = data.decode(errors="replace")
        is_other = "\ufffd" in text and text.replace("\ufffd", "").isascii()
        return data.decode("cp1252", "replace") if is_other else text
    encoding = webencodings.lookup(label)
    if encoding and encoding.name != "replacement":
        return str(webencodings.decode(data, "gb18030" if encoding.name == "gbk" else encoding)[0])
    with suppress(LookupError, ValueError):
        return data.decode(label, "replace")
    return decoded(data, None)


def unescaped(text: str) -> str:
    """Decode the raw bytes that the library leaves in a header."""
    return decoded(text.encode(errors="surrogateescape"), None)


def header(text: str) -> str:
    """A header's value on one line, with its encoded words decoded."""

    def words(found: re.Match[str]) -> str:
        with suppress(HeaderParseError, ValueError):
            parts = decode_header(found[0])
            return "".join(p if isinstance(p, str) else decoded(p, label) for p, label in parts)
        return found[0]

    return tidy(_ENCODED_WORDS.sub(words, text)).encode(errors="replace").decode()


class _Prose(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.parts += ["\n"] * (tag in _BLOCKS or tag in _HEADINGS)

    def handle_endtag(self, tag: str) -> None:
        self.parts += ["\n"] * (tag in _HEADINGS) + [" "] * (tag in ("td", "th"))

    def handle_data(self, data: str) -> None:
        self.parts += [] if self.cdata_elem else [data]


def body(part: EmailMessage) -> str:
    """The text of a message or of one part, with that of the messages inside it."""
    inner = part.get_payload() if part.is_multipart() else []
    inside = [each for each in inner if isinstance(each, EmailMessage)]
    if part.get_content_type() == "message/rfc822":
        return "" if part.get_filename() else "\n".join(map(_enclosed, inside))
    if part.get_content_type() == "multipart/alternative":
        # The plainest that says anything. An invitation's calendar is no text.
        inside.sort(key=lambda each: each.get_content_type() != "text/plain")
        return next((text for text in map(body, inside) if text.strip()), "")
    if inside:
        return "\n".join(filter(None, map(body, inside)))
    data = part.get_payload(decode=True)
    is_text = part.get_content_type() in ("text/plain", "text/html") and not part.is_attachment()
    if not (is_text and isinstance(data, bytes)):
        return ""
    text = decoded(data, part.get_content_charset()).replace("\r\n", "\n")
    if part.get_content_subtype() == "html":
        prose = _Prose()
        prose.feed(text)
        prose.close()
        text = "".join(prose.parts).strip()
    elif str(part.get_param("format", "")).lower() == "flowed":
        text = _unflowed(text, deletes_space=str(part.get_param("delsp", "")).lower() == "yes")
    return text.encode(errors="replace").decode()


def _enclosed(message: EmailMessage) -> str:
    raw = {name.title(): value for name, value in message.raw_items()}
    lines = (
        f"{name}: {header(unescaped(raw[name]))}\n" for name in _ENCLOSED_HEADERS if name in raw
    )
    return f"\n{''.join(lines)}\n{body(message)}"


def _unflowed(text: str, *, deletes_space: bool) -> str:
    """Join the lines that end in a space to the next of the same depth of quoting (RFC 3676)."""
    pieces, open_quotes = list[str](), None
    for line in text.split("\n"):
        rest = line.lstrip(">")
        quotes, rest = line[: len(line) - len(rest)], rest.removeprefix(" ")
        if quotes != open_quotes:
            pieces.append(f"\n{quotes} " if quotes else "\n")
        goes_on = rest.endswith(" ") and rest != "-- "
        pieces.append(rest[:-1] if goes_on and deletes_space else rest)
        open_quotes = quotes if goes_on else None
    return "".join(pieces)[1:]
