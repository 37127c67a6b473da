"""`edit`: each option is one edit, and they apply in the order given."""

import argparse
from collections.abc import Callable
from typing import Any

from notelith import _native
from notelith.cli import options, rewrite_output
from notelith.cli.arguments import Args, UsageError
from notelith.cli.commands.notes.writes import json_field, report_write, text_field, typed_field
from notelith.cli.output import count
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.v1.edit_pb2 import Edit, InlineFieldEdit
from notelith.v1.note_service_pb2 import (
    EditNoteRequest,
    EditNoteResponse,
    EditNotesRequest,
    EditNotesResponse,
)

# The value that `-` replaces with standard input.
_MARKDOWN = "MARKDOWN"
_SECTION = {"HEADING": "heading", _MARKDOWN: "content"}

# option: (field of `Edit`, its values by the field that each fills, help).
# A value whose field is empty is the edit itself.
_EDITS: dict[str, tuple[str, dict[str, str], str]] = {
    "--append": ("append", {_MARKDOWN: ""}, "add at the end"),
    "--prepend": ("prepend", {_MARKDOWN: ""}, "add just after the frontmatter"),
    "--replace": (
        "find_replace",
        {"OLD": "find", "NEW": "replace"},
        "replace text that occurs once",
    ),
    "--replace-section": ("replace_section", _SECTION, "replace what is under a heading"),
    "--insert-before": ("insert_before_section", _SECTION, "add above a heading"),
    "--insert-after": ("insert_after_heading", _SECTION, "add directly under a heading"),
    "--append-to": ("append_to_section", _SECTION, "add at the end of a section"),
    "--set": (
        "set_field",
        {"KEY=VALUE": ""},
        "give a key one value, in place of any list",
    ),
    "--set-text": ("set_field", {"KEY=TEXT": ""}, "set it to text, whatever that looks like"),
    "--set-json": ("set_field", {"KEY=JSON": ""}, "set it to a number, boolean, list or map"),
    "--unset": ("remove_field", {"KEY": ""}, "remove a frontmatter key"),
    "--set-inline": (
        "set_inline_field",
        {"KEY=VALUE": ""},
        "set or add an inline field, or a Logseq or Notion property",
    ),
    "--unset-inline": ("remove_inline_field", {"KEY": "key"}, "remove one"),
    "--tick": ("set_task", {"TASK": "text"}, "mark a task as done"),
    "--untick": ("set_task", {"TASK": "text"}, "open it again"),
    "--mark": (
        "set_task",
        {"TASK": "text", "MARKER": "marker"},
        "give it another marker, such as / or Logseq's DOING",
    ),
    "--add-observation": (
        "add_observation",
        {"CATEGORY": "category", "TEXT": "content"},
        "add an observation",
    ),
    "--remove-observation": (
        "remove_observation",
        {"CATEGORY": "category", "TEXT": "content"},
        "remove the one observation that fits; '' fits any",
    ),
    "--add-relation": ("add_relation", {"VERB": "type", "TARGET": "target"}, "add a relation"),
    "--remove-relation": (
        "remove_relation",
        {"VERB": "type", "TARGET": "target"},
        "remove the one relation that fits; '' fits any",
    ),
}
_DONE = {"--tick": True, "--untick": False}


def _inline_field(argument: str) -> InlineFieldEdit:
    key, value = options.assignment(argument)
    return InlineFieldEdit(key=key, value=value)


_VALUE_TYPES = {
    "--set": typed_field,
    "--set-text": text_field,
    "--set-json": json_field,
    "--set-inline": _inline_field,
}

# option: (field of the edit before it, arguments of `add_argument`)
_MODIFIERS: dict[str, tuple[str, dict[str, Any]]] = {
    "--count": (
        "expected_count",
        {"metavar": "N", "type": options.positive, "help": "OLD must occur exactly N times"},
    ),
    "--keep-subsections": (
        "keep_subsections",
        {"nargs": 0, "help": "the section ends at the next heading of any level"},
    ),
    "--tag": ("tags", {"metavar": "TAG", "help": "a tag of the new observation"}),
    "--context": ("context", {"metavar": "TEXT", "help": "the new statement's context"}),
    "--line": (
        "line",
        {
            "metavar": "N",
            "type": options.positive,
            "help": "the line of the statement, field or task",
        },
    ),
}


class _Step(argparse.Action):
    """Keeps options of different names in the order given."""

    def __call__(self, _: Any, args: Args, values: Any, option: str | None = None) -> None:
        args.steps = [*args.steps, (option, values)]


def define_edit(parser: Parser) -> None:
    """Define the arguments and handler of `notelith edit`."""
    parser.usage = "%(prog)s (REF | --matching STATEMENT) EDIT [EDIT ...] [options]"
    parser.add_argument(
        "ref", metavar="REF", nargs="?", help="an id, path, title, permalink or URL"
    )
    options.add_write_options(parser, lock=True)
    many = parser.add_argument_group("many notes", "One revision. --dry-run shows its diff.")
    options.add_matching(many, "edit every note that this statement returns")
    options.add_skip_option(many)
    edits = parser.add_argument_group(
        "edits",
        f"Applied in order, all or none. `-` as {_MARKDOWN} reads standard input. "
        "A HEADING may be a path, such as Tue#Notes. "
        "A TASK is a part of its text, or '' with --line.",
    )
    for option, (_, values, summary) in _EDITS.items():
        typed: dict[str, Any] = {"type": _VALUE_TYPES[option]} if option in _VALUE_TYPES else {}
        edits.add_argument(
            option, action=_Step, nargs=len(values), metavar=tuple(values), help=summary, **typed
        )
    modifiers = parser.add_argument_group("modifiers", "Each follows the edit that it applies to.")
    for option, (_, arguments) in _MODIFIERS.items():
        modifiers.add_argument(option, action=_Step, **arguments)
    parser.set_defaults(steps=[])
    parser.runs(_edit)


def _edit(session: Session, args: Args) -> int:
    if (args.ref is None) == (args.matching is None):
        raise UsageError("give a REF or --matching, and not both")
    if not args.steps:
        raise UsageError("give at least one edit, such as --append (see `notelith edit --help`)")
    unread = [True]

    def piped() -> str:
        if not unread:
            raise UsageError("only one edit can read standard input")
        unread.clear()
        return _native.readable(options.read_stdin(session.out.tell, "the Markdown"))

    edits: list[Edit] = []
    for option, values in args.steps:
        if option in _EDITS:
            edits.append(_new_edit(option, values, piped))
        else:
            _modify(edits, option, values)
    if args.matching is not None:
        return _edit_matches(session, args, edits)
    if args.parameters or args.skip_failures:
        raise UsageError("--param and --skip-failures need --matching")
    request = EditNoteRequest(
        source=session.source, ref=args.ref, edits=edits, **options.write_options(args)
    )
    report_write(session, session.call("EditNote", request, EditNoteResponse), args)
    return 0


def _edit_matches(session: Session, args: Args, edits: list[Edit]) -> int:
    if args.etag:
        raise UsageError("--etag is for one note, not for --matching")
    request = EditNotesRequest(
        source=session.source,
        statement=args.matching,
        parameters=dict(args.parameters),
        edits=edits,
        skip_failures=args.skip_failures,
        **options.write_options(args),
    )
    reply = session.call("EditNotes", request, EditNotesResponse)
    what = f"changed {reply.rewrite.changed_count:,} of {count(reply.matched_count, 'note')}"
    return rewrite_output.report(session, args, reply, what)


def _new_edit(option: str, values: list[Any], piped: Callable[[], str]) -> Edit:
    kind, fields, _ = _EDITS[option]
    parts = {
        field: piped() if name == _MARKDOWN and value == "-" else value
        for (name, field), value in zip(fields.items(), values, strict=True)
    }
    if option in _DONE:
        parts["done"] = _DONE[option]
    return Edit(**{kind: parts.get("", parts)})


def _modify(edits: list[Edit], option: str, value: Any) -> None:
    field, arguments = _MODIFIERS[option]
    kind = edits[-1].WhichOneof("kind") if edits else None
    if kind is None or not _has_field(kind, field):
        fitting = [name for name, (kind, _, _) in _EDITS.items() if _has_field(kind, field)]
        raise UsageError(f"{option} must follow {' or '.join(fitting)}")
    edit = getattr(edits[-1], kind)
    if edit.DESCRIPTOR.fields_by_name[field].is_repeated:
        getattr(edit, field).append(value)
    else:
        setattr(edit, field, True if arguments.get("nargs") == 0 else value)


def _has_field(kind: str, field: str) -> bool:
    message = Edit.DESCRIPTOR.fields_by_name[kind].message_type
    return message is not None and field in message.fields_by_name
