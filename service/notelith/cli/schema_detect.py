"""`init`, `schema detect` and `schema suggest`."""

import json
import shlex
from collections.abc import Iterable, Iterator, Sequence

from notelith.cli import importing, options, questions
from notelith.cli.output import count
from notelith.cli.parser import Args, Parser, file_path
from notelith.cli.schema_author import edit_lines
from notelith.cli.session import Session
from notelith.v1 import pack_service_pb2 as api
from notelith.v1 import schema_service_pb2 as schemas
from notelith.v1.pack_service_pb2 import ProposedType

# The largest types get a question each, and the others share one.
_ASKED_SINGLY = 2


def add_commands(parser: Parser) -> None:
    detect = parser.command(
        "detect", "propose the types that the notes have and the pack lacks", _detect
    )
    detect.add_argument("--apply", action="store_true", help="add them all to the active pack")
    suggest = parser.command("suggest", "have a language model refine the detected types", _suggest)
    suggest.epilog = "The model is the one at NOTELITH_LLM_URL. Nothing is applied."
    suggest.add_argument(
        "--sample", metavar="N", type=options.positive, help="describe N notes (default: 40)"
    )
    suggest.add_argument(
        "--dry-run", action="store_true", help="print what would be sent, and send nothing"
    )
    suggest.add_argument("--yes", action="store_true", help="send without asking")
    for command in (detect, suggest):
        command.add_argument("--manifest", action="store_true", help="print them as a pack in YAML")


def _detected(session: Session) -> api.DetectTypesResponse:
    request = api.DetectTypesRequest(source=session.source)
    return session.call("DetectTypes", request, api.DetectTypesResponse)


def _add(
    session: Session, types: Iterable[ProposedType], fields: bool = True, name: str = ""
) -> api.EditPackResponse:
    request = api.EditPackRequest(source=session.source, new_name=name)
    for type in types:
        entry = json.loads(type.entry)
        kept = {k: v for k, v in entry.items() if fields or k not in ("fields", "frontmatter")}
        request.edits.add(entry=json.dumps(kept, ensure_ascii=False))
    return session.call("EditPack", request, api.EditPackResponse)


def _where(type: ProposedType) -> str:
    ways = [f"under {', '.join(type.path_prefixes)}"] if type.path_prefixes else []
    ways += [f"with {', or '.join(type.conditions)}"] if type.conditions else []
    return f"{count(type.note_count, 'note')} {' or '.join(ways) or 'that declare it'}"


def _headline(type: ProposedType, known: bool) -> str:
    return f"{type.name} ({'in the pack already' if known else type.primitive}): {_where(type)}"


def _lines(reply: api.DetectTypesResponse) -> Iterator[str]:
    for known, types in ((False, reply.page_types), (True, reply.extensions)):
        for type in types:
            yield _headline(type, known)
            yield from (f"  {line}" for line in type.evidence)
            lists = {
                "Aliases": type.aliases,
                "Fields": [*type.fields, *type.frontmatter],
                "Such as": type.examples,
            }
            yield from (f"  {label}: {'; '.join(items)}" for label, items in lists.items() if items)
    if reply.truncated:
        yield "There are more, which will show once these are in the pack."
    yield _coverage(reply)


def _coverage(reply: api.DetectTypesResponse) -> str:
    typed = reply.note_count - reply.untyped_before
    now = f"{typed:,} of {count(reply.note_count, 'note')} have a type"
    if not (reply.page_types or reply.extensions):
        return f"{now}, and no other type was found."
    return f"{now}; with these, {reply.note_count - reply.untyped_after:,} would."


def _detect(session: Session, args: Args) -> int:
    reply = _detected(session)
    types = [*reply.page_types, *reply.extensions]
    if args.manifest and not session.out.json:
        session.out.text(reply.manifest)
        return 0
    applied = _add(session, types) if args.apply and types else None
    reply.revision = applied.revision if applied else reply.revision
    session.out.result(reply, [*_lines(reply), *(edit_lines(applied) if applied else ())])
    session.out.remarks(["--apply adds them to the pack."] * bool(types and not applied))
    return 0


def _suggest(session: Session, args: Args) -> int:
    request = api.SuggestTypesRequest(source=session.source, sample_size=args.sample)
    reply = session.call("SuggestTypes", request, api.SuggestTypesResponse)
    if reply.HasField("disclosure"):
        told, sends = reply.disclosure, "would send" if args.dry_run else "sends"
        session.out.tell(f"This {sends} {told.model} at {told.host} {told.summary}.")
        if args.dry_run:
            session.out.result(reply, [told.text])
            return 0
        if (
            args.yes
            or not questions.can_ask(session)
            or questions.agrees(session, "Send it?", default=True)
        ):
            request.approved_digest = told.digest
            reply = session.call("SuggestTypes", request, api.SuggestTypesResponse)
    for notice in reply.notices:
        session.out.tell(f"{notice[0].upper()}{notice[1:]}.")
    if args.manifest and not session.out.json:
        session.out.text(reply.suggestions.manifest)
    else:
        session.out.result(reply, _lines(reply.suggestions))
    return int(bool(request.approved_digest) and not reply.refined)


def define_init(parser: Parser) -> None:
    parser.epilog = "No file in DIR is changed. Without a terminal, it asks nothing."
    parser.add_argument("dir", metavar="DIR", type=file_path, help="a folder of notes")
    parser.add_argument("--yes", "-y", action="store_true", help="take every default answer")
    parser.add_argument("--name", default="", help="the new pack's name (default: local)")
    parser.runs(_init)


def _init(session: Session, args: Args) -> int:
    out, asking = session.out, questions.can_ask(session) and not args.yes
    imported, skipped = importing.import_path(session, args.dir, strict=False)
    if not out.json:
        importing.report(session, imported, skipped)
    found = _detected(session)
    types = sorted([*found.page_types, *found.extensions], key=lambda type: -type.note_count)
    if not out.json:
        out.lines(
            [
                "",
                *(_headline(type, type in found.extensions) for type in types),
                _coverage(found),
                "",
            ]
        )
    fields, strict = True, False
    if asking and types:
        types, fields, strict = _interview(session, types)
    edited = _add(session, types, fields, args.name) if types else None
    if strict:
        mode = schemas.UpdateSchemaModeRequest(
            source=session.source, mode=schemas.SCHEMA_MODE_STRICT
        )
        session.call("UpdateSchemaMode", mode, schemas.UpdateSchemaModeResponse)
    steps = [*_next_steps(session, args, types)]
    document = importing.import_document(imported, skipped)
    document |= {"page_types": types, "pack": edited and edited.pack, "next_steps": steps}
    outcome = edit_lines(edited) if edited else ["The pack stays as it is."]
    out.result(document, [*outcome, "", "Try next:", *(f"  {step}" for step in steps)])
    return 1 if imported.failed else 0


def _interview(
    session: Session, types: Sequence[ProposedType]
) -> tuple[list[ProposedType], bool, bool]:
    """The types to add, whether with their fields, and whether the source is to be strict."""
    alone = types if len(types) <= _ASKED_SINGLY + 1 else types[:_ASKED_SINGLY]
    chosen = [
        t for t in alone if questions.agrees(session, f"Call {_where(t)} `{t.name}`?", default=True)
    ]
    if others := types[len(alone) :]:
        question = f"Add the other {len(others)} types that are listed above?"
        chosen += others if questions.agrees(session, question, default=True) else []
    fields = questions.agrees(
        session, "Declare the fields that each type's notes use, all as optional?", default=True
    )
    strict = questions.agrees(
        session, "Refuse later writes that break a schema or have an unknown type?", default=False
    )
    return chosen, fields, strict


def _next_steps(session: Session, args: Args, types: Sequence[ProposedType]) -> Iterator[str]:
    steps = [
        [verb, *words, type.name]
        for type in types[:1]
        for verb, *words in (("query", "--type"), ("schema", "explain"))
    ]
    steps += [
        ["schema", "graph", "--used"],
        ["search", "WORDS"],
        ["doctor"],
        ["sync", str(args.dir), "--watch"],
    ]
    steps += [["schema", "edit"]] * bool(types)
    given = {"--store": args.store, "--server": args.server, "--source": session.source}
    where = [word for option, value in given.items() if value for word in (option, str(value))]
    return (f"notelith {shlex.join([*step, *where])}" for step in steps)
