"""The known differences from Basic Memory, each under its name in the page for people moving over.

A rule looks at the note's own text for its cause, so that it cannot excuse another fault.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple


class Difference(NamedTuple):
    path: str
    field: str
    # `None` where only the other side has the statement.
    ours: Any
    theirs: Any
    # The Markdown that the two read differently: a statement's lines, or a link's line.
    text: str = ""
    # What else is true of the place, as `compare_basic_memory` found it.
    facts: frozenset[str] = frozenset()


Test = Callable[[Difference], object]

RULES: dict[str, list[tuple[tuple[str, ...], Test]]] = {}

_FRONTMATTER = ("title", "type", "tags", "permalink")
_OBSERVATION = ("observation", "content", "hashtags")
_LIST_MARKER = r"\s*(?:[-*+]|\d+[.)])\s+"
_TYPED_BY_YAML = r"(?i)[-+]?[\d_.:]+|0x\w+|yes|no|on|off|true|false|\d{4}-\d\d-\d\d.*"
# Every character but the usual ones of Latin, Greek, Cyrillic, Chinese, Japanese and Korean.
_SPELT_OTHERWISE = (
    r"[^\0-\xbb\xbf-\u017f\u0386-\u045f\u1e00-\u1eff\u2010-\u2027\u3000-\u9fff\uac00-\ud7a3]"
)
_COMMENT = r"%%|<!--"
_ATTRIBUTES = r"\s\{\w+=.*\}\s*$"


def explain(difference: Difference) -> str | None:
    for name, cases in RULES.items():
        if any(difference.field in fields and test(difference) for fields, test in cases):
            return name
    return None


def _rule(name: str, fields: str | tuple[str, ...], test: Test) -> None:
    RULES.setdefault(name, []).append(((fields,) if isinstance(fields, str) else fields, test))


def _has(pattern: str) -> Test:
    return lambda d: re.search(pattern, d.text, re.DOTALL)


def _is(fact: str) -> Test:
    return lambda d: fact in d.facts


def _only_ours(test: Test) -> Test:
    return lambda d: d.theirs is None and test(d)


def _only_theirs(test: Test) -> Test:
    return lambda d: d.ours is None and test(d)


def _retyped(d: Difference) -> bool:
    ours, theirs = (v if isinstance(v, list) else [v] for v in (d.ours, d.theirs))
    return len(ours) == len(theirs) and all(
        a == b or re.fullmatch(_TYPED_BY_YAML, a) for a, b in zip(ours, theirs, strict=True)
    )


def _real_tags(words: list[str], text: str) -> list[str]:
    """Basic Memory's hashtags, less those in code and those that are no word."""
    prose = re.sub(r"(`+).*?\1", "", text, flags=re.DOTALL)
    names = (re.split(r"[][(){}<>`\"\\,;!?*|$%]", word)[0].rstrip(".:'-/=") for word in words)
    no_word = r"\d*|[0-9a-fA-F]{6}|[0-9a-fA-F]{8}|[!-/:-@^~].*"
    return [name for name in names if not re.fullmatch(no_word, name) and f"#{name}" in prose]


def _is_dendron(d: Difference) -> bool:
    return "dendron://" in d.text or "label first" in d.facts


def _undecorated(d: Difference) -> bool:
    return bool(d.ours[0] == d.theirs[0].strip("*_:") != d.theirs[0])


_rule("Encodings", "note", lambda d: d.theirs == "UnicodeDecodeError")
_rule("Damaged frontmatter", "note", _is("number as key"))
_rule("Damaged frontmatter", _FRONTMATTER, _is("damaged"))
_rule(
    "Damaged frontmatter",
    ("observation", "link", "verb"),
    lambda d: {"damaged", "in frontmatter"} <= d.facts,
)
_rule("Values as typed", _FRONTMATTER, _retyped)
_rule("Blanks around a title", "title", lambda d: d.ours == d.theirs.strip())
_rule("Type as a link", "type", lambda d: d.ours == re.sub(r"\[\[|\]\]", "", d.theirs))
_rule("No type", "type", lambda d: "untyped" in d.facts and d.theirs in ("note", ""))
_rule("Slug key", "permalink", _is("slug key"))
_rule("Names with no letters", "permalink", lambda d: "" in d.theirs.split("/"))
_rule("Transliteration", "permalink", lambda d: re.search(_SPELT_OTHERWISE, d.path))

_rule("Comments and maths", ("observation", "link"), _only_theirs(_is("hidden")))
_rule("Comments and maths", ("content", "hashtags", "verb"), _has(_COMMENT))
_rule("Prose and headings", "observation", _only_theirs(lambda d: "list item" not in d.facts))
_rule("Tasks", "observation", _only_theirs(_has(rf"^{_LIST_MARKER}\[(X|\W)\]\s")))
_rule(
    "Callouts and footnotes",
    "observation",
    _only_theirs(lambda d: d.theirs[0].startswith(("!", "^"))),
)
_rule("Callouts and footnotes", "link", _has(r"^\[\^[^]]+\]:"))
_rule("Hashtags after a relation", "observation", _only_theirs(_is("typed relation")))
_rule(
    "Hashtags",
    "observation",
    _only_theirs(lambda d: not d.theirs[0] and not _real_tags(d.theirs[2], d.theirs[1])),
)
_rule("Hashtags", "hashtags", lambda d: d.ours == _real_tags(d.theirs, d.text))
_rule("Link at the end", "observation", _only_ours(_has(r"^\[.*\]\(.*\)$")))
_rule("Wrapped lines", ("content", "hashtags", "target"), _has(r"\n"))
_rule("Context", "observation", _only_ours(_has(r"^\[[^]]*\]\s+\(.*\)$")))
_rule("Context", ("content", "hashtags"), _has(r"(\S\([^(]*|\([^(]*\)[^(]*|^[^(]*)\)$"))
_rule("Time qualifiers", "content", _has(r"^\[[^]]*\]\s+@"))
_rule("Block ids", ("content", "verb"), _has(r"\s\^[\w-]+$"))
_rule("Quoted values and attributes", (*_OBSERVATION, "verb"), _has(rf'\]\s+="|{_ATTRIBUTES}'))

_rule("Frontmatter links", "link", _only_ours(_is("in frontmatter")))
_rule(
    "Hashtags after a relation", "verb", lambda d: d.theirs[0] == "links_to" and _has(r"\]\] #")(d)
)
_rule("Several targets", "verb", lambda d: d.theirs[0] == "links_to" and _has(r"\]\],\s*\[\[")(d))
_rule("Prose and headings", "verb", lambda d: d.ours[0] == "links_to" and _has(r"^\s*- #+ ")(d))
_rule("Decorated verbs", "verb", _undecorated)
_rule(
    "Signs as verbs",
    "verb",
    lambda d: d.ours[0] == "links_to" and not re.fullmatch(r"[\w-]*[^\W\d][\w -]*", d.theirs[0]),
)
_rule("Signs as verbs", "link", _only_theirs(lambda d: d.theirs[0] == "\\"))
_rule("Inferred verbs", "verb", lambda d: "inferred" in d.facts and d.theirs[0] == "links_to")
_rule("Verb before an embed", "verb", lambda d: f"{d.ours[0]} ![[" in d.text.replace(":", ""))
_rule("Links that were lost", "link", _only_ours(_has(r"\]\]\s*\(.*\[\[")))
_rule("Links that were lost", "link", _only_ours(_is("after open brackets")))
_rule("Web addresses", "link", _only_theirs(lambda d: f"[[{d.theirs[1]}]](http" in d.text))
_rule("Web addresses", "link", _only_theirs(lambda d: d.theirs[1].startswith("./(http")))
_rule("Wikilink as a path", "link", _only_theirs(lambda d: d.theirs[1].startswith("./[[")))
_rule("Block references", "link", _only_theirs(lambda d: d.theirs[1].startswith("./((")))
_rule("Wikilinks with a definition", "link", _only_theirs(_is("defines a wikilink")))
_rule("Dendron tags", "link", _only_ours(_is("tag")))
_rule("Inline fields", "verb", lambda d: d.theirs[0] == "links_to" and f"{d.ours[0]}::" in d.text)
_rule("Inline fields", "observation", _only_theirs(lambda d: ":: " in d.theirs[0]))

_rule("Dendron links", "target", lambda d: _is_dendron(d) and d.ours in d.theirs)
_rule("Dendron links", "edge", lambda d: _is_dendron(d) and d.facts & {"its name", "by label"})
_rule(
    "Headings and labels",
    "target",
    lambda d: re.match(rf"{re.escape(d.ours)}\s*(#|\\?\|)", d.theirs),
)
_rule("Headings and labels", "edge", _only_ours(_has(r"^\[?!?\[\[[^|]*(#|\\\|)")))
_rule(
    "Other sources",
    "target",
    lambda d: d.theirs.startswith(d.ours.replace("::", "/", 1)) and "::" in d.ours,
)
_rule("Markdown paths", "target", lambda d: d.theirs == f"./{d.ours}")
_rule("Markdown paths", "edge", _only_ours(_is("markdown")))
_rule("Attachments", "edge", _only_theirs(lambda d: not d.theirs.endswith((".md", ".markdown"))))
_rule("Signs in names", "edge", lambda d: re.search(r"[+#*]", f"{d.text} {d.theirs}") and d.theirs)
_rule("Shared names", "edge", _is("shared name"))
_rule("More names", "edge", _only_ours(_is("its name")))
