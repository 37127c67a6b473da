"""`memory`: its own commands, and those of the modules beside this one."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path

from notelith import _native
from notelith.cli import options
from notelith.cli.arguments import Args, file_path
from notelith.cli.commands.memory import facts, identity, ingest
from notelith.cli.output import count
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.core.errors import NotelithError, Reason
from notelith.v1 import agent_service_pb2 as agent_api
from notelith.v1 import memory_service_pb2 as api

_NOTES_FILE = Path("memory/notes.json")


def define_memory(parser: Parser) -> None:
    """Define the subcommands of `notelith memory`."""
    parser.command("vocabulary", "list the pack's kinds, slots and relations", _vocabulary)
    facts.add_amending_commands(parser)
    identity.add_commands(parser)
    parser.command("derive", "derive stored events again", define=ingest.define_derive)
    parser.command("extract", "make events of stored notes", define=ingest.define_extract)

    summary = parser.command("consolidate", "store a summary, from standard input", _consolidate)
    summary.add_argument("title", metavar="TITLE", help="the summary's title")
    for name, metavar in (("event", "ID"), ("note", "REF")):
        summary.add_argument(
            f"--{name}", metavar=metavar, action="append", help="it covers this; may be repeated"
        )
    summary.add_argument("--lane", default="", help="(default: that of what it covers)")

    for name, about, handler in (
        ("import", "store the memory notes of a notes.json", _import),
        ("export", "write the memory notes as a notes.json", _export),
    ):
        command = parser.command(name, about, handler)
        command.add_argument(
            "file",
            metavar="FILE",
            type=file_path,
            nargs="?",
            default=_NOTES_FILE,
            help=f"or - (default: {_NOTES_FILE})",
        )
    command.add_argument("--force", action="store_true", help="replace a file that is there")


def _vocabulary(session: Session, _: Args) -> int:
    request = api.GetVocabularyRequest(source=session.source)
    reply = session.call("GetVocabulary", request, api.GetVocabularyResponse)
    session.out.result(reply, _vocabulary_lines(reply))
    return 0


def _vocabulary_lines(reply: api.GetVocabularyResponse) -> Iterator[str]:
    lists = {
        "Object kinds": [*reply.object_kinds],
        "Entity kinds": [*reply.accepted.entity_kinds],
        "Slots with one value": [s.name for s in reply.slots if s.writable and s.singular],
        "Slots with many": [s.name for s in reply.slots if s.writable and not s.singular],
        "Slots that cannot be written": [s.name for s in reply.slots if not s.writable],
    }
    for each in reply.relations:
        others = f" (also {', '.join(each.sub_kinds)})" if each.sub_kinds else ""
        lists.setdefault(f"Relations, {each.group}", []).append(each.name + others)
    lists |= {"Lanes": [*reply.lanes], "Profiles": [*reply.profiles]}
    lists |= {"Suggested categories": [*reply.categories], "Suggested tags": [*reply.tags]}
    for label, names in lists.items():
        yield f"{label} ({len(names)})"
        yield from (
            f"  {line}" for line in textwrap.wrap(", ".join(names), 96, break_on_hyphens=False)
        )


def _consolidate(session: Session, args: Args) -> int:
    text = _native.readable(options.read_stdin(session.out.tell, "the summary")).removesuffix("\n")
    request = api.ConsolidateRequest(source=session.source, title=args.title, text=text)
    request.MergeFrom(api.ConsolidateRequest(events=args.event, notes=args.note, lane=args.lane))
    reply = session.call("Consolidate", request, api.ConsolidateResponse)
    session.out.result(reply, [f"stored {reply.note.path} (revision {reply.revision})"])
    return 0


def _import(session: Session, args: Args) -> int:
    piped = str(args.file) == "-"
    data = options.read_stdin(session.out.tell, "the notes") if piped else args.file.read_bytes()
    request = agent_api.ImportMemoryNotesRequest(source=session.source, data=data)
    try:
        reply = session.call("ImportMemoryNotes", request, agent_api.ImportMemoryNotesResponse)
    except NotelithError as error:
        raise NotelithError(error.reason, f"{args.file}: {error.message}") from None
    session.out.remarks(f"{args.file}: note {e.index + 1} failed: {e.reason}" for e in reply.failed)
    counts = f"{reply.created:,} created, {reply.updated:,} updated, {reply.unchanged:,} unchanged"
    session.out.result(
        reply, [f"{counts}, {len(reply.failed):,} failed (revision {reply.revision})"]
    )
    return 1 if reply.failed else 0


def _export(session: Session, args: Args) -> int:
    request = agent_api.ListMemoryNotesRequest(source=session.source)
    reply = session.pages("ListMemoryNotes", request, agent_api.ListMemoryNotesResponse)
    text = (
        json.dumps({"notes": [*map(json.loads, reply.items)]}, ensure_ascii=False, indent=2) + "\n"
    )
    if str(args.file) == "-":
        session.out.text(text)
        return 0
    if args.file.exists() and not args.force:
        raise NotelithError(
            Reason.NOTE_EXISTS, f"{args.file} is there already: --force replaces it"
        )
    args.file.parent.mkdir(parents=True, exist_ok=True)
    partial = args.file.with_name(f".{args.file.name}.partial")
    partial.write_bytes(text.encode())
    partial.replace(args.file)
    exported = {"exported": len(reply.items), "revision": reply.revision}
    session.out.result(exported, [f"wrote {count(len(reply.items), 'note')} to {args.file}"])
    return 0
