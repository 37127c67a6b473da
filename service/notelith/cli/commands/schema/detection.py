"""`schema detect` and `schema suggest`."""

import json
from collections.abc import Iterable, Iterator

from notelith.cli import options, terminal
from notelith.cli.arguments import Args
from notelith.cli.commands.schema.editor import edit_lines
from notelith.cli.output import count
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.v1 import pack_service_pb2 as api
from notelith.v1.pack_service_pb2 import ProposedType


def add_commands(parser: Parser) -> None:
    """Add `detect` and `suggest` to the `schema` command."""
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


def detected(session: Session) -> api.DetectTypesResponse:
    """Call `DetectTypes` on the session's source."""
    request = api.DetectTypesRequest(source=session.source)
    return session.call("DetectTypes", request, api.DetectTypesResponse)


def add_types(
    session: Session, types: Iterable[ProposedType], fields: bool = True, name: str = ""
) -> api.EditPackResponse:
    """Add proposed types to the active pack, with their fields if `fields`.

    `name` is the request's `new_name` for the pack.
    """
    request = api.EditPackRequest(source=session.source, new_name=name)
    for type in types:
        entry = json.loads(type.entry)
        kept = {k: v for k, v in entry.items() if fields or k not in ("fields", "frontmatter")}
        request.edits.add(entry=json.dumps(kept, ensure_ascii=False))
    return session.call("EditPack", request, api.EditPackResponse)


def where_found(type: ProposedType) -> str:
    """Describe how many notes a proposed type has, and which folders or conditions find them."""
    ways = [f"under {', '.join(type.path_prefixes)}"] if type.path_prefixes else []
    ways += [f"with {', or '.join(type.conditions)}"] if type.conditions else []
    declared = "that declares it" if type.note_count == 1 else "that declare it"
    return f"{count(type.note_count, 'note')} {' or '.join(ways) or declared}"


def headline(type: ProposedType, known: bool) -> str:
    """Format a proposed type's first line. `known` means that the pack already has the type."""
    return (
        f"{type.name} ({'in the pack already' if known else type.primitive}): {where_found(type)}"
    )


def _lines(reply: api.DetectTypesResponse) -> Iterator[str]:
    for known, types in ((False, reply.page_types), (True, reply.extensions)):
        for type in types:
            yield headline(type, known)
            yield from (f"  {line}" for line in type.evidence)
            lists = {
                "Aliases": type.aliases,
                "Fields": [*type.fields, *type.frontmatter],
                "Such as": type.examples,
            }
            yield from (f"  {label}: {'; '.join(items)}" for label, items in lists.items() if items)
    if reply.truncated:
        yield "There are more, which will show once these are in the pack."
    yield coverage(reply)


def coverage(reply: api.DetectTypesResponse) -> str:
    """Say how many notes have a type now, and how many would with the proposed types."""
    typed = reply.note_count - reply.untyped_before
    now = f"{typed:,} of {count(reply.note_count, 'note')} have a type"
    if not (reply.page_types or reply.extensions):
        return f"{now}, and no other type was found."
    return f"{now}; with these, {reply.note_count - reply.untyped_after:,} would."


def _detect(session: Session, args: Args) -> int:
    reply = detected(session)
    types = [*reply.page_types, *reply.extensions]
    if args.manifest and not session.out.json:
        session.out.text(reply.manifest)
        return 0
    applied = add_types(session, types) if args.apply and types else None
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
            or not terminal.can_ask(session)
            or terminal.agrees(session, "Send it?", default=True)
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
