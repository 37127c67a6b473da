"""Enough of the language's tokens to find where a statement ends, and what is being typed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""
      (?P<blank> \s+ )
    | (?P<comment> //[^\n]* | /\*.*?\*/ )
    | (?P<text> '(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+" )
    | (?P<name> \w+ | `(?:[^`]|``)*+` )
    | (?P<unclosed> (?:['"`]|/\*).* )
    | (?P<sign> . )
    """,
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    """A piece of what was typed. `kind` is the name of its group in `_TOKEN`."""

    kind: str
    text: str

    @property
    def is_code(self) -> bool:
        """Whether it is neither white space nor a comment."""
        return self.kind not in ("blank", "comment")


def tokens_of(typed: str) -> list[Token]:
    """Split any text into tokens, which together are the whole of it."""
    return [Token(match.lastgroup or "", match[0]) for match in _TOKEN.finditer(typed)]


def is_command(typed: str) -> bool:
    """Whether this is one of the shell's own commands, and no statement."""
    return typed.lstrip().startswith(":")


def is_finished(typed: str) -> bool:
    """Whether Enter runs this: it is a command, or ends with a semicolon or an empty line."""
    code = [token for token in tokens_of(typed) if token.is_code]
    if is_command(typed) or not code:
        return True
    return code[-1].text == ";" or typed.rstrip(" \t").endswith("\n")


def entries_of(typed: str) -> Iterator[str]:
    """The statements and commands in a text, of which a paste may have several."""
    entry: list[Token] = []
    position = 0
    while match := _TOKEN.match(typed, position):
        token, position = Token(match.lastgroup or "", match[0]), match.end()
        if token.text == ":" and not any(each.is_code for each in entry):
            line = typed[match.start() :].partition("\n")[0]
            entry, position = [], match.start() + len(line)
            yield line.strip()
        elif token.text == ";":
            yield from _statement(entry)
            entry = []
        else:
            entry.append(token)
    yield from _statement(entry)


def _statement(tokens: list[Token]) -> Iterator[str]:
    if any(token.is_code for token in tokens):
        yield "".join(token.text for token in tokens).strip()
