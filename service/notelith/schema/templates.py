"""The syntax of a phrase's templates, such as `I|we (live|am based) in {place}`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias

_TOKEN = re.compile(r"[{<][a-z][a-z0-9_]*(?::[a-z_]+)?[}>]|[][()|^$]|[^][(){}<>|^$\s]+|\S")
_CLOSERS = {"(": ")", "[": "]"}


class Words(NamedTuple):
    """Text to match as it is. `^` and `$` are a clause's start and end."""

    text: str


class Listed(NamedTuple):
    """`<list>`: any entry of a word list."""

    name: str


class Blank(NamedTuple):
    """`{kind}` or `{kind:label}`: text to take. Without a label, its kind is its label."""

    kind: str
    label: str


class Choice(NamedTuple):
    """`a|b` or `(a b|c)`. In square brackets, one of the options is nothing."""

    options: list[list["Part"]]


Part: TypeAlias = Words | Listed | Blank | Choice


@lru_cache(maxsize=4096)
def parse(template: str) -> list[Part]:
    """Read a template. Raises ValueError, with words that follow the template in a message."""
    parts = _options(_TOKEN.finditer(template), "")[0]
    labels = [blank.label for blank in blanks(parts)]
    if all(isinstance(part, Blank) for part in parts) or "speaker" in labels:
        raise ValueError("must have words besides its blanks, and no blank {speaker}")
    if len(set(labels)) < len(labels):
        raise ValueError("has one blank twice: label them, as in {name:old} and {name:new}")
    return parts


def _options(tokens: Iterator[re.Match[str]], closer: str) -> list[list[Part]]:
    options: list[list[Part]] = [[]]
    joins = False
    for match in tokens:
        part: Part
        if (token := match[0]) == closer:
            return options
        if token == "|":
            # Outside brackets, it joins only the words on each side.
            options += [[]] * bool(closer)
            joins = not closer and bool(options[0])
            continue
        if token in _CLOSERS:
            part = Choice(_options(tokens, _CLOSERS[token]) + [[]] * (token == "["))
        elif token[0] in "{<" and len(token) > 1:
            kind, _, label = token[1:-1].partition(":")
            part = Blank(kind, label or kind) if token[0] == "{" else Listed(kind)
        elif token in ")]{}<>":
            raise ValueError(f"has a stray {token}")
        else:
            part = Words(token)
        options[-1].append(Choice([[options[-1].pop()], [part]]) if joins else part)
        joins = False
    if closer:
        raise ValueError(f"lacks a closing {closer}")
    return options


def walk(parts: list[Part]) -> Iterator[Part]:
    """Every part, with those inside choices."""
    for part in parts:
        yield part
        for option in part.options if isinstance(part, Choice) else ():
            yield from walk(option)


def blanks(parts: list[Part]) -> list[Blank]:
    """The blanks, in order."""
    return [part for part in walk(parts) if isinstance(part, Blank)]
