"""A parsed note as lines for people."""

from collections.abc import Iterable, Iterator

from notelith.cli.output import table
from notelith.cli.wording import location
from notelith.v1.parsed_note_pb2 import Observation, ParsedNote, Relation


def statement_lines(
    parsed: ParsedNote, facts: Iterable[tuple[str, object]] = (), home: str = ""
) -> Iterator[str]:
    """`facts` are further rows for the heading, and `home` is the source of a stored note."""
    heading = [
        ("title", parsed.title),
        ("type", parsed.type),
        ("permalink", parsed.permalink),
        ("aliases", ", ".join(parsed.aliases)),
        ("tags", ", ".join(dict.fromkeys([*parsed.tags, *parsed.inline_tags]))),
        *facts,
    ]
    yield from table((f"{name}:", value) for name, value in heading if value)
    yield from section("observations", ((o.line, _observation(o)) for o in parsed.observations))
    yield from section("relations", ((r.line, _relation(r, home)) for r in parsed.relations))


def section(name: str, rows: Iterable[tuple[object, ...]]) -> Iterator[str]:
    if lines := [f"  {line}" for line in table(rows)]:
        yield f"{name}:"
        yield from lines


def _observation(observation: Observation) -> str:
    return _join(
        observation.subject and f"[[{observation.subject}]]",
        observation.category and f"[{observation.category}]",
        observation.content,
        observation.context and f"({observation.context})",
    )


def _relation(relation: Relation, home: str) -> str:
    heading = relation.heading and f"#{relation.heading}"
    return _join(
        relation.subject and f"[[{relation.subject}]]",
        relation.type,
        f"[[{relation.target}{heading}]]",
        relation.context and f"({relation.context})",
        f"= {location(relation.target_note, home)}" if relation.HasField("target_note") else "",
        "(inbound)" if relation.inbound else "",
        "(inferred)" if relation.inferred else "",
    )


def _join(*parts: str) -> str:
    return " ".join(filter(None, parts))
