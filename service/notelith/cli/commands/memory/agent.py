"""`recall`, `observe`, `remember` and `evolve`."""

from collections.abc import Iterator

from notelith import _native
from notelith.cli import options
from notelith.cli.arguments import Args, UsageError
from notelith.cli.commands.memory import ingest
from notelith.cli.json_output import enum_word
from notelith.cli.output import count
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.v1 import agent_service_pb2 as api
from notelith.v1.memory_service_pb2 import Event
from notelith.v1.search_service_pb2 import SEARCH_MODE_UNSPECIFIED, SearchMode

_MODES = options.enum_choices(SearchMode)
_GROUNDS = options.enum_choices(api.Ground)


def _add_text(parser: Parser, what: str) -> None:
    parser.add_argument("words", metavar="TEXT", nargs="+", help=f"{what}; - reads standard input")
    parser.add_argument("--lane", default="", help="in this lane")


def _text(session: Session, args: Args) -> str:
    if args.words == ["-"]:
        return _native.readable(options.read_stdin(session.out.tell, "the text")).removesuffix("\n")
    return " ".join(args.words)


def _add_list(parser: Parser, name: str, metavar: str, help: str) -> None:
    parser.add_argument(
        f"--{name}", metavar=metavar, action="append", default=[], help=f"{help}; may be repeated"
    )


def define_recall(parser: Parser) -> None:
    """Define the arguments and handler of `notelith recall`."""
    _add_text(parser, "a question")
    _add_list(parser, "subject", "NAME", "bring this entity's facts too")
    parser.add_argument("--speaker", metavar="NAME", default="", help='who "I" is')
    for name in ("notes", "facts"):
        parser.add_argument(
            f"--max-{name}", metavar="N", type=options.positive, help=f"at most N {name}"
        )
    parser.add_argument(
        "--max-passages",
        metavar="N",
        type=options.whole_number(0, 1_000),
        help="at most N passages",
    )
    parser.add_argument(
        "--max-tokens", metavar="N", type=options.positive, help="in all, from 200 up"
    )
    options.add_valid_at(parser)
    parser.add_argument("--mode", choices=_MODES, help="how to search (default: as the source is)")
    parser.runs(_recall)


def _recall(session: Session, args: Args) -> int:
    request = api.RecallRequest(
        source=session.source,
        query=_text(session, args),
        subjects=args.subject,
        lane=args.lane,
        speaker=args.speaker,
        max_notes=args.max_notes,
        max_facts=args.max_facts,
        max_passages=args.max_passages,
        max_tokens=args.max_tokens,
        valid_at=args.valid_at,
        mode=_MODES.get(args.mode, SEARCH_MODE_UNSPECIFIED),
    )
    reply = session.call("Recall", request, api.RecallResponse)
    session.out.remarks(reply.notices)
    session.out.result(reply, reply.markdown.splitlines())
    return 0


def define_observe(parser: Parser) -> None:
    """Define the arguments and handler of `notelith observe`."""
    _add_text(parser, "what was said")
    parser.add_argument("--speaker", metavar="NAME", default="", help="who said it")
    parser.add_argument("--time", metavar="TIME", type=options.moment, help="(default: now)")
    parser.add_argument("--event", metavar="ID", default="", help="the event's id")
    parser.add_argument("--thread", metavar="KEY", default="", help="its conversation")
    ingest.add_model_option(parser)
    parser.runs(_observe)


def _observe(session: Session, args: Args) -> int:
    event = Event(id=args.event, text=_text(session, args), lane=args.lane, time=args.time)
    event.speaker, event.thread = args.speaker, args.thread
    request = api.ObserveRequest(source=session.source, event=event, use_model=args.model)
    reply = session.call("Observe", request, api.ObserveResponse)
    stored = f"event {reply.ingested.ids[0]}: {count(reply.ingested.accepted, 'statement')}"
    session.out.remarks(ingest.refusals(reply.ingested))
    notes = (line for each in reply.remembered for line in _remembered(each, "remembered"))
    session.out.result(reply, [f"{stored} (revision {reply.revision})", *notes])
    return 0


def define_remember(parser: Parser) -> None:
    """Define the arguments and handler of `notelith remember`."""
    _add_text(parser, "one claim")
    parser.add_argument("--context", metavar="TEXT", default="", help="when it matters")
    _add_list(parser, "keyword", "TEXT", "an exact term or name")
    _add_list(parser, "tag", "TAG", "a broad class")
    parser.add_argument("--category", default="", help="(default: by its words)")
    parser.add_argument("--id", default="", help="(default: made from the claim)")
    parser.add_argument("--time", metavar="TIME", default="", help="(default: now)")
    parser.add_argument(
        "--link",
        metavar="GROUND=ID",
        type=options.assignment,
        action="append",
        default=[],
        help=f"link to that note; GROUND is one of {', '.join(_GROUNDS)}",
    )
    _add_list(parser, "supersedes", "ID", "that note no longer holds")
    parser.add_argument("--dry-run", action="store_true", help="report, and store nothing")
    parser.runs(_remember)


def _remember(session: Session, args: Args) -> int:
    note = api.MemoryNote(
        id=args.id,
        content=_text(session, args),
        context=args.context,
        keywords=args.keyword,
        tags=args.tag,
        category=args.category,
        timestamp=args.time,
        lane=args.lane,
    )
    for ground, target in args.link:
        if (word := ground.replace("_", "-")) not in _GROUNDS:
            raise UsageError(f"{ground!r} is no ground: give one of {', '.join(_GROUNDS)}")
        note.links.add(target=target, ground=_GROUNDS[word])
    note.links.extend(api.MemoryLink(target=each, supersedes=True) for each in args.supersedes)
    request = api.RememberRequest(source=session.source, note=note, validate_only=args.dry_run)
    reply = session.call("Remember", request, api.RememberResponse)
    session.out.result(
        reply, _remembered(reply, "would remember" if args.dry_run else "remembered")
    )
    return 0


def _remembered(reply: api.RememberResponse, done: str) -> Iterator[str]:
    note = reply.note
    yield f"{done if reply.created else 'already known as'} {note.id}: {note.content}"
    tags = "".join(f" #{tag}" for tag in note.tags)
    yield f"  {note.category}{tags}; keywords: {', '.join(note.keywords)}"
    yield from (f"  {flag.message} [{enum_word(flag, 'code')}]" for flag in reply.flags)
    for each in reply.duplicates:
        if each.note.id != note.id:
            yield f"  nearly the same as {each.note.id}: {each.note.content}"
    for each in reply.neighbours:
        ground = f" ({enum_word(each, 'ground')})" if each.ground else ""
        yield f"  near {each.note.id}{ground}: {each.note.content}"


def define_evolve(parser: Parser) -> None:
    """Define the arguments and handler of `notelith evolve`."""
    _add_list(parser, "observation", "TEXT", "a claim to propose if no note has it")
    parser.add_argument(
        "--min-confidence",
        metavar="X",
        type=float,
        help="leave out the others (default: 0, and with --apply 0.8)",
    )
    parser.add_argument("--apply", action="store_true", help="make them, in one revision")
    parser.runs(_evolve)


def _evolve(session: Session, args: Args) -> int:
    from notelith.services.agent.link_evidence import HIGH

    least = HIGH * args.apply if args.min_confidence is None else args.min_confidence
    observations = [api.MemoryNote(content=text) for text in args.observation]
    request = api.EvolveRequest(
        source=session.source, observations=observations, min_confidence=least
    )
    reply = session.pages("Evolve", request, api.EvolveResponse)
    reply.proposals.sort(key=lambda proposal: proposal.action)
    lines = [*map(_proposal_line, reply.proposals)]
    if args.apply and reply.proposals:
        applying = api.ApplyProposalsRequest(source=session.source, proposals=reply.proposals)
        reply.revision = session.call(
            "ApplyProposals", applying, api.ApplyProposalsResponse
        ).revision
        lines.append(f"applied {count(len(lines), 'proposal')} (revision {reply.revision})")
    session.out.result(reply, lines)
    session.out.remarks(
        [f"Nothing to propose{f' with a confidence of {least:g} or more' * bool(least)}."]
        * (not lines)
    )
    return 0


def _proposal_line(proposal: api.Proposal) -> str:
    parts = [proposal.note.content, proposal.id, proposal.target and f"→ {proposal.target}"]
    parts += [*(f"#{tag}" for tag in proposal.tags), proposal.context and f"“{proposal.context}”"]
    what = " ".join(filter(None, parts))
    return f"{proposal.confidence:.2f}  {enum_word(proposal, 'action')} {what}: {proposal.reason}"
