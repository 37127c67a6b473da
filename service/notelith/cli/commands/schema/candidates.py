"""Types that the pack lacks: `schema review-candidates`, and the question after a write."""

import json
from collections.abc import Sequence

from notelith import _native
from notelith.cli import terminal
from notelith.cli.arguments import Args, UsageError
from notelith.cli.output import count, table
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.core.errors import NotelithError
from notelith.v1 import pack_service_pb2 as api
from notelith.v1.note_pb2 import Note
from notelith.v1.schema_service_pb2 import AuditTypesRequest, AuditTypesResponse, UnknownType

_YES, _NO, _NEVER = _ANSWERS = ("yes", "no", "silence")


def add_commands(parser: Parser) -> None:
    """Add `review-candidates` to the `schema` command."""
    review = parser.command(
        "review-candidates", "accept or dismiss the types that nothing declares", _review
    )
    review.epilog = "Each option may be repeated. With none it asks about each type, or lists them."
    for option, metavar, help in (
        ("accept", "TYPE[=PRIMITIVE]", "add it to the pack"),
        ("dismiss", "TYPE", "stop asking about it"),
        ("restore", "TYPE", "ask about it again"),
    ):
        review.add_argument(f"--{option}", metavar=metavar, action="append", default=[], help=help)
    review.add_argument("--accept-all", action="store_true", help="add all that are not dismissed")


def _audit(session: Session, source: str, type: str = "") -> list[UnknownType]:
    reply = session.pages(
        "AuditTypes", AuditTypesRequest(source=source, type=type), AuditTypesResponse
    )
    return sorted(reply.types, key=lambda each: -each.note_count)


def _accept(session: Session, source: str, types: Sequence[UnknownType]) -> str:
    entries = ({"name": each.type, "primitive": each.primitive} for each in types)
    edits = [api.PackEdit(entry=json.dumps(entry, ensure_ascii=False)) for entry in entries]
    reply = session.call(
        "EditPack", api.EditPackRequest(source=source, edits=edits), api.EditPackResponse
    )
    names = ", ".join(each.type for each in types)
    return f"added {names} to {reply.pack.identity} (revision {reply.revision})"


def _dismiss(session: Session, source: str, types: Sequence[str], restore: bool = False) -> str:
    request = api.DismissTypesRequest(source=source, types=types, restore=restore)
    reply = session.call("DismissTypes", request, api.DismissTypesResponse)
    return (
        f"{'restored' if restore else 'dismissed'} {', '.join(types)} (revision {reply.revision})"
    )


def _ask(session: Session, candidate: UnknownType) -> str | None:
    """Ask whether to add a type. Answering with a primitive corrects the guess, and is a yes."""
    from notelith.schema.manifest import PRIMITIVES

    like = f" (did you mean `{candidate.suggestion}`?)" if candidate.suggestion else ""
    session.out.tell(
        f"`{candidate.type}` is not in the pack{like}. To correct the guess, name a primitive."
    )
    answer = terminal.choose(
        session, f"Add to pack as {candidate.primitive}?", _ANSWERS, _NO, PRIMITIVES
    )
    if answer in PRIMITIVES:
        candidate.primitive, answer = answer or "", _YES
    return answer


def offer_type(session: Session, note: Note) -> None:
    """After a write, offer to add the note's undeclared type to the pack. The note stays stored."""
    if session.server or not terminal.can_ask(session):
        return
    source = session.source and note.source
    try:
        for candidate in _audit(session, note.source, note.type):
            answer = None if candidate.dismissed else _ask(session, candidate)
            if answer == _YES:
                session.out.lines([_accept(session, source, [candidate])])
            elif answer == _NEVER:
                session.out.lines([_dismiss(session, note.source, [candidate.type])])
    except NotelithError as error:
        session.out.tell(f"The note is stored, but the pack was not changed: {error.message}")


def _review(session: Session, args: Args) -> int:
    known = {each.type: each for each in _audit(session, session.source)}
    open_ones = [each for each in known.values() if not each.dismissed]
    dismissed = [*map(_native.snake, args.dismiss)]
    accepted = {
        each.type: each for each in open_ones if args.accept_all and each.type not in dismissed
    }
    for name, _, primitive in (choice.partition("=") for choice in args.accept):
        if (candidate := known.get(_native.snake(name))) is None:
            raise UsageError(f"no note has the undeclared type {name!r}")
        candidate.primitive = primitive or candidate.primitive
        accepted[candidate.type] = candidate
    if not (args.accept or args.dismiss or args.restore or args.accept_all) and terminal.can_ask(
        session
    ):
        for candidate in open_ones:
            session.out.tell(f"{count(candidate.note_count, 'note')}, such as {candidate.paths[0]}")
            if (answer := _ask(session, candidate)) is None:
                break
            accepted |= {candidate.type: candidate} if answer == _YES else {}
            dismissed += [candidate.type] * (answer == _NEVER)
    lines = [_accept(session, session.source, [*accepted.values()])] if accepted else []
    for types, restore in ((dismissed, False), (args.restore, True)):
        lines += [_dismiss(session, session.source, types, restore)] if types else []
    left = _audit(session, session.source) if lines else [*known.values()]
    rows = [
        (
            e.type,
            count(e.note_count, "note"),
            "dismissed" if e.dismissed else f"looks {e.primitive}",
            f"such as {e.paths[0]}",
        )
        for e in left
    ]
    document = {"accepted": [*accepted], "dismissed": dismissed, "types": left}
    session.out.result(
        document, [*lines, *(table(rows) if rows else ["Every type in use is declared."])]
    )
    return 0
