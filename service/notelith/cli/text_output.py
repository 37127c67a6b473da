"""Formatting the API's shared messages as lines of text."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from google.protobuf.timestamp_pb2 import Timestamp

from notelith.cli.json_output import enum_word
from notelith.cli.output import count, finding_line, place, table
from notelith.core.names import DEFAULT_SOURCE
from notelith.v1 import parsed_note_pb2
from notelith.v1.finding_pb2 import Finding
from notelith.v1.note_pb2 import UnresolvedLink
from notelith.v1.parsed_note_pb2 import Observation, ParsedNote, Relation
from notelith.v1.store_service_pb2 import Retention

_REMARKS_SHOWN = 20


class Located(Protocol):
    """Any message that has a note's source and path."""

    source: str
    path: str


def location(note: Located, home: str) -> str:
    """A note's path, with its source unless that is `home`. Empty means the default source."""
    return note.path if note.source == (home or DEFAULT_SOURCE) else full_name(note)


def full_name(note: Located) -> str:
    """Format a note's place as `source::path`."""
    return f"{note.source}::{note.path}"


def local_time(stamp: Timestamp) -> str:
    """Format a local time to the millisecond, so that `--at` with it finds the same revision."""
    layout = f"%Y-%m-%d %H:%M:%S.{stamp.nanos // 1_000_000:03} %z"
    return time.strftime(layout, time.localtime(stamp.seconds))


def outcome(what: str, revision: int, *, dry_run: bool) -> str:
    """Append a write's revision to its summary, or say that it was a dry run."""
    return f"{what} (dry run: nothing changed)" if dry_run else f"{what} (revision {revision})"


def first_of(lines: Sequence[str], noun: str) -> Iterator[str]:
    """Yield the first 20 lines, and then a count of the rest."""
    yield from lines[:_REMARKS_SHOWN]
    if len(lines) > _REMARKS_SHOWN:
        yield f"and {count(len(lines) - _REMARKS_SHOWN, f'more {noun}')}: --json lists every one"


def warning_line(warning: parsed_note_pb2.Warning, path: str = "") -> str:
    """Format a parser warning. `path` is used if the warning has none."""
    return f"{place(warning.path or path, warning.line)}: warning: {warning.message}"


def problem_lines(
    findings: Iterable[Finding], warnings: Iterable[parsed_note_pb2.Warning] = (), path: str = ""
) -> Iterator[str]:
    """Yield a line for each parser warning, and then for each validation finding."""
    yield from (warning_line(warning, path) for warning in warnings)
    yield from map(finding_line, findings)


def unresolved_cause(link: UnresolvedLink) -> str:
    """Say why a link is unresolved: its target is remote, missing or ambiguous."""
    if link.remote_source:
        return f"remote: {link.remote_source} is on another node"
    if link.heading:
        return f"no such {'block' if link.heading.startswith('^') else 'heading'}"
    if not link.candidates:
        return "no note at that path" if link.text else "no such note"
    names = [location(note, link.source) for note in link.candidates]
    if (unnamed := link.candidate_count - len(names)) > 0:
        names.append(f"and {unnamed:,} more")
    return f"ambiguous: {', '.join(names)}"


def link_line(link: UnresolvedLink, home: str, cause: str = "") -> str:
    """Format an unresolved link with its place and cause. `home` is as in `location`."""
    where = place(location(link, home), link.line)
    written = link.text or f"[[{link.target}{'#' * bool(link.heading)}{link.heading}]]"
    return f"{where}: {f'{link.type} {written}'.lstrip()} ({cause or unresolved_cause(link)})"


def broken_link_lines(links: Iterable[UnresolvedLink], home: str, total: int = 0) -> Iterator[str]:
    """List the links that a write broke. `total` also counts those that the reply omits."""
    lines = [f"  {link_line(link, home)}" for link in links]
    if lines:
        yield f"{count(max(total, len(lines)), 'broken link')}:"
        yield from lines
    if total > len(lines):
        yield f"  and {total - len(lines):,} more: `notelith links --all` lists them"


def statement_lines(
    parsed: ParsedNote, facts: Iterable[tuple[str, object]] = (), home: str = ""
) -> Iterator[str]:
    """Yield a parsed note's header, observations, relations, inline fields and tasks.

    `facts` are further rows for the header, and `home` is the source of a stored note.
    """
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
    yield from section("fields", ((f.line, f"{f.key}:: {f.value}") for f in parsed.fields))
    yield from section("tasks", ((t.line, enum_word(t, "status"), t.text) for t in parsed.tasks))


def section(name: str, rows: Iterable[tuple[object, ...]]) -> Iterator[str]:
    """Yield a heading and an indented table, or nothing if there are no rows."""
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


def retention_line(retention: Retention, oldest_revision: int) -> str:
    """Describe the retention policy and the oldest revision that is kept."""
    bounds = ((retention.days, "day"), (retention.revisions, "revision"))
    span = " and ".join(count(number, unit) for number, unit in bounds if number)
    policy = f"keeping at least {span}" if span else "keeping everything"
    return f"{policy}, from revision {oldest_revision}"
