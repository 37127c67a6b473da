"""Basic Memory's query syntax, in the terms of ours."""

import re
from typing import NamedTuple

from notelith.model.errors import invalid

_TERM = re.compile(r'"[^"]*"|[^\s"]+')


class Query(NamedTuple):
    text: str
    tags: list[str]


def translate(field: str, text: str) -> Query:
    """A search takes any of its words and requires its phrases, which give OR and AND."""
    terms: list[str] = _TERM.findall(text)
    tagged = [term for term in terms if term.startswith("tag:") and len(term) > 4]
    operators = {term.strip("()") for term in terms} & {"AND", "OR", "NOT"}
    if not (tagged or operators) or operators == set(terms):
        return Query(text.strip(), [])
    words = [t for t in terms if t not in tagged and t.strip("()") not in (*operators, "")]
    problem = ""
    if "NOT" in operators:
        problem = "has NOT, and a search cannot exclude words"
    elif len(operators) > 1:
        problem = "mixes AND with OR: make a search for each side"
    elif "OR" in operators and (tagged or any(word.startswith('"') for word in words)):
        problem = "joins a tag or a phrase with OR: make a search for each side"
    elif "AND" in operators and any(word.rstrip(")").endswith("*") for word in words):
        problem = "joins a prefix with AND, which can only require whole words"
    if problem:
        raise invalid(field, f"{problem}. In lower case, and, or and not are ordinary words")
    if "AND" in operators:
        words = [word if word.startswith('"') else f'"{word}"' for word in words]
    return Query(" ".join(words), [tag for term in tagged for tag in term[4:].split(",") if tag])
