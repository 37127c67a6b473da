"""Argument types and options that several commands share."""

import argparse
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from notelith import _native
from notelith.cli.arguments import Args, UsageError, text
from notelith.cli.json_output import enum_words
from notelith.cli.output import is_terminal
from notelith.cli.parser import Parser
from notelith.core import limits
from notelith.core.times import now_ms
from notelith.v1 import note_pb2
from notelith.v1.note_pb2 import AsOf, QueryValue, TypeMatch


def whole_number(least: int, most: int) -> Callable[[str], int]:
    """Make an argument type for integers from `least` to `most`, inclusive."""

    def convert(value: str) -> int:
        try:
            if least <= int(value) <= most:
                return int(value)
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"{value!r} is not a number from {least} to {most:,}")

    return convert


# Each fits the protobuf field that it fills.
positive = whole_number(1, 2**31 - 1)
revision = whole_number(0, 2**63 - 1)
written_revision = whole_number(1, 2**63 - 1)


def moment(value: str) -> Timestamp:
    """Parse any date that frontmatter may hold, such as `2026-07-12` or `2 days ago`."""
    stamp = Timestamp()
    try:
        stamp.FromMilliseconds(_native.parse_date(text(value), now_ms()))
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"cannot read {value!r} as a time: {error}") from None
    return stamp


# A parser, or one group of its options.
Group = argparse._ActionsContainer


def assignment(value: str) -> tuple[str, str]:
    """Parse a `KEY=VALUE` argument."""
    key, equals, rest = text(value).partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError(f"{value!r} is not KEY=VALUE")
    return key, rest


def duration(value: str) -> float:
    """Parse `90`, `90s`, `15m`, `6h` or `1d` into seconds."""
    unit = {"s": 1, "m": 60, "h": 3600, "d": 86_400}.get(value[-1:])
    with suppress(ValueError):
        if 0 < (seconds := float(value[:-1] if unit else value) * (unit or 1)) < 1e9:
            return seconds
    raise argparse.ArgumentTypeError(f"{value!r} is not a time such as 90s, 15m, 6h or 1d")


def enum_choices(enum: Any, unspecified: str | None = None) -> dict[str, Any]:
    """Map an enum's command-line words to its numbers. Zero is only there as `unspecified`."""
    words = enum_words(enum.DESCRIPTOR)
    choices = {word.replace("_", "-"): number for number, word in words.items() if number}
    return {unspecified: 0} | choices if unspecified else choices


def add_ref(parser: Parser, name: str = "ref") -> None:
    """Add a positional argument that names a note."""
    parser.add_argument(name, metavar=name.upper(), help="an id, path, title, permalink or URL")


def add_write_options(
    parser: Parser, *, etag: bool = True, dry_run: bool = True, lock: bool = False
) -> None:
    """Add `--request-id`, and optionally `--etag`, `--dry-run` and `--ignore-lock`."""
    if etag:
        parser.add_argument("--etag", type=_etag, help="refuse unless the note still has this etag")
    if dry_run:
        parser.add_argument("--dry-run", action="store_true", help="report, and change nothing")
    parser.add_argument("--request-id", metavar="ID", help="a repeat with this id changes nothing")
    if lock:
        parser.add_argument("--ignore-lock", action="store_true", help="even if it is `locked`")


def write_options(args: Args) -> dict[str, Any]:
    """Return the request fields for the options of `add_write_options` that were given."""
    names = {"dry_run": "validate_only"} | {n: n for n in ("etag", "request_id", "ignore_lock")}
    return {field: value for name, field in names.items() if (value := getattr(args, name, None))}


def _etag(value: str) -> str:
    # The API reads an empty etag as "any", which a script with an unset variable does not mean.
    if not value:
        raise argparse.ArgumentTypeError("the etag is empty")
    return text(value)


def add_pack_option(parser: Parser) -> None:
    """Add `--pack`, which overrides the active pack for one call."""
    parser.add_argument("--pack", metavar="NAME", default="", help="use this pack for this call")


def add_type_options(parser: Parser, help: str) -> None:
    """Add `--type`, with `--exact` and `--subtypes`, which `type_match` reads."""
    parser.add_argument(
        "--type", dest="types", metavar="TYPE", action="append", default=[], help=help
    )
    parser.add_argument("--exact", action="store_true", help="do not widen types by their aliases")
    parser.add_argument("--subtypes", action="store_true", help="add the types that alias them")


def type_match(args: Args) -> TypeMatch.ValueType:
    """Return the `TypeMatch` that `--exact` or `--subtypes` selects."""
    if args.exact and args.subtypes:
        raise UsageError("give --exact or --subtypes, not both")
    if args.exact:
        return note_pb2.TYPE_MATCH_EXACT
    return note_pb2.TYPE_MATCH_SUBTYPES if args.subtypes else note_pb2.TYPE_MATCH_UNSPECIFIED


def add_as_of_options(parser: Group) -> None:
    """Add `--revision` and `--at`, which `as_of` reads."""
    parser.add_argument("--revision", metavar="N", type=revision, help="as of this revision")
    parser.add_argument("--at", metavar="TIME", type=moment, help="as of this time")


def as_of(args: Args) -> AsOf | None:
    """Return the point in history that `--revision` or `--at` gives, or None for the present."""
    if args.revision is not None and args.at is not None:
        raise UsageError("give --revision or --at, not both")
    if args.revision is not None:
        return AsOf(revision=args.revision)
    return None if args.at is None else AsOf(time=args.at)


def _known_point(value: str) -> AsOf:
    return AsOf(revision=revision(value)) if value.isdecimal() else AsOf(time=moment(value))


def add_valid_at(parser: Group) -> None:
    """Add `--valid-at`, the time at which facts must have been true."""
    parser.add_argument("--valid-at", metavar="TIME", type=moment, help="what was true then")


def add_known_at(parser: Parser) -> None:
    """Add `--known-at`, the revision or time by which facts must have been stored."""
    parser.add_argument(
        "--known-at",
        metavar="REVISION|TIME",
        type=_known_point,
        help="what was known then; a number is a revision",
    )


def add_field_option(parser: Parser) -> None:
    """Add `--field`, as `chosen`."""
    parser.add_argument(
        "--field",
        dest="chosen",
        metavar="NAME",
        type=text,
        action="append",
        default=[],
        help="show this field of each note; may be repeated",
    )


def add_page_options(parser: Parser) -> None:
    """Add `--limit`, `--all` and `--page-token`, which `page_options` reads."""
    parser.add_argument("--limit", metavar="N", type=positive, default=0, help="list at most N")
    parser.add_argument("--all", action="store_true", help="list every one, not the first page")
    parser.add_argument(
        "--page-token", metavar="TOKEN", default="", help="go on from a `next_page_token`"
    )


def page_options(args: Args) -> dict[str, Any]:
    """Return the keyword arguments of `Session.pages` for the paging options."""
    if args.all and args.limit:
        raise UsageError("give --limit or --all, not both")
    return {"follow": args.all, "limit": args.limit, "token": args.page_token}


def read_stdin(tell: Callable[[str], None], what: str) -> bytes:
    """All of standard input, or enough of it to be refused as too large."""
    if sys.stdin is None or sys.stdin.closed:
        raise UsageError(f"standard input is closed, and should hold {what}")
    if is_terminal(sys.stdin):
        tell(f"Type {what}, then Ctrl-D.")
    data = sys.stdin.buffer.read(limits.ALL["message_bytes"] + 1)
    limits.check("message_bytes", len(data), "the size of standard input so far")
    return data


def add_parameters(parser: Group) -> None:
    """Add `--param`, for a statement's parameters."""
    parser.add_argument(
        "--param",
        dest="parameters",
        metavar="NAME=VALUE",
        type=parameter,
        action="append",
        default=[],
        help="the value of $NAME, as JSON or else as a field gives it; may be repeated",
    )


def add_matching(parser: Group, help: str) -> None:
    """Add `--matching`, a statement that chooses notes, with its parameters."""
    parser.add_argument("--matching", metavar="STATEMENT", type=text, help=help)
    add_parameters(parser)


def parameter(argument: str) -> tuple[str, QueryValue]:
    """Parse `NAME=VALUE`, whose value is JSON, or else typed as a field's text is."""
    import json

    from notelith.cli.query_values import to_message

    name, written = assignment(argument)
    try:
        return name, to_message(json.loads(written))
    except json.JSONDecodeError:
        return name, QueryValue.FromString(_native.typed_text(written))
    except (ValueError, RecursionError) as error:
        raise argparse.ArgumentTypeError(f"cannot use the value of {name}: {error}") from None


def add_skip_option(parser: Group) -> None:
    """Add `--skip-failures`."""
    parser.add_argument(
        "--skip-failures", action="store_true", help="change the others if some notes cannot be"
    )
