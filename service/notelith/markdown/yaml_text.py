"""Spelling values so that YAML reads them back the same."""

import json
import re
from json.encoder import encode_basestring
from typing import NoReturn

from notelith.markdown.meaning import Plain

_PLAIN = re.compile(r"[^\W\d](?:[\w ./'()+@-]*[\w./'()+-])?")
# This parser keeps them as text, but the note's other readers do not.
_KEYWORDS = frozenset(["true", "false", "yes", "no", "on", "off", "y", "n", "null"])
# What JSON lets stand in a string, and YAML forbids or reads as a line end.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_CONTROLS = re.compile(f"[\x00-\x1f]|{_UNPRINTABLE.pattern}")
_LINK_SIGN = re.compile(r"\[(?=\[)|(?<=\])\((?!https?://)")
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)


class Literal(str):
    """A number, boolean or date, kept as the text that was typed and written unquoted."""


def quoted(text: str) -> str:
    """Double-quote text so that it is valid as both JSON and YAML."""
    return _printable(encode_basestring(text))


def as_json(value: object) -> str:
    """Serialise a value as one line of JSON that is also valid YAML."""
    return _printable(_ENCODER.encode(value))


def _printable(json_text: str) -> str:
    if json_text.isprintable():
        return json_text
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json_text)


def has_controls(text: str) -> bool:
    """Whether the text has a character that needs an escape, and so double quotes."""
    return bool(_CONTROLS.search(text))


def scalar(text: str) -> str:
    """Write text as a YAML scalar, quoted unless YAML 1.1 and 1.2 both read it as a string."""
    is_plain = _PLAIN.fullmatch(text) and text.lower() not in _KEYWORDS
    return text if is_plain else quoted(text)


def without_links(quoted_text: str) -> str:
    """Escape what would start a link to a note in a double-quoted value."""
    return _LINK_SIGN.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted_text)


def spelt(value: Plain, *, as_json: bool = False, links: bool = True) -> str:
    """Write a value as one line of YAML. Without `links`, links in it are escaped."""
    if value is None:
        return "null"
    if isinstance(value, Literal):
        return value
    if isinstance(value, str):
        text = quoted(value) if as_json else scalar(value)
        return text if links else without_links(text)
    if isinstance(value, list):
        return "[" + ", ".join(spelt(item, as_json=as_json, links=links) for item in value) + "]"
    pairs = (
        f"{spelt(key, as_json=as_json)}: {spelt(item, as_json=as_json, links=links)}"
        for key, item in value.items()
    )
    return "{" + ", ".join(pairs) + "}"


def block(value: Plain, indent: str, *, links: bool) -> str:
    """Write what follows a key's colon, with a line at `indent` for each entry of a map."""
    if not (value and isinstance(value, dict)):
        return f" {spelt(value, links=links)}"
    return "".join(
        f"\n{indent}{spelt(key)}:{block(item, f'{indent}  ', links=links)}"
        for key, item in value.items()
    )


def _pointed(number: str) -> Literal:
    """Give a float such as `1e-05` the point without which a note reads it as text."""
    return Literal(number if "." in number else re.sub("(?=[eE])", ".0", number))


def from_json(text: str) -> Plain:
    """Parse JSON, keeping numbers and booleans as `Literal`s. Raises ValueError."""

    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is not a JSON value")

    def converted(value: object) -> Plain:
        if isinstance(value, bool):
            return Literal(json.dumps(value))
        if isinstance(value, list):
            return [converted(item) for item in value]
        if isinstance(value, dict):
            return {whole(key): converted(item) for key, item in value.items()}
        return whole(value) if isinstance(value, str) else None

    def whole(string: str) -> str:
        if re.search("[\ud800-\udfff]", string):
            raise ValueError("a string holds half of a surrogate pair")
        return string

    try:
        read = json.loads(text, parse_int=Literal, parse_float=_pointed, parse_constant=refuse)
        value = converted(read)
        # Fail now on nesting that `spelt` could not write later, from a deeper call stack.
        spelt([[[[value]]]])
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    return value
