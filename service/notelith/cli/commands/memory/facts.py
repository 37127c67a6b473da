"""`facts`, `explain`, `forget`, and the commands that amend a fact."""

import shlex
from collections.abc import Iterable, Iterator
from functools import partial

from notelith.cli import options
from notelith.cli.arguments import Args, UsageError
from notelith.cli.json_output import enum_word
from notelith.cli.output import count, place, table
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.core.times import spelt, to_ms
from notelith.v1 import memory_service_pb2 as api
from notelith.v1.fact_pb2 import Fact


def _add_lane(parser: Parser) -> None:
    parser.add_argument("--lane", default="", help="only in this lane")


def define_facts(parser: Parser) -> None:
    """Define the arguments and handler of `notelith facts`."""
    parser.add_argument("subject", metavar="SUBJECT", help="an entity's name, or a ref")
    parser.add_argument("--slot", default="", help="only this slot, or this relation")
    _add_lane(parser)
    options.add_valid_at(parser)
    options.add_known_at(parser)
    parser.add_argument("--all", action="store_true", help="also those that do not hold then")
    parser.runs(_facts)


def _facts(session: Session, args: Args) -> int:
    request = api.ListFactsRequest(
        source=session.source,
        subject=args.subject,
        slot=args.slot,
        lane=args.lane,
        valid_at=args.valid_at,
        known_at=args.known_at,
        all=args.all,
    )
    reply = session.pages("ListFacts", request, api.ListFactsResponse)
    session.out.result(reply, fact_lines([*reply.facts, *reply.relations]))
    if not (reply.facts or reply.relations):
        session.out.remarks(["Nothing is known." if args.all else "Nothing holds at that time."])
    return 0


def _period(fact: Fact) -> str:
    bounds = (("from", fact.valid_from, "valid_from"), ("until", fact.valid_to, "valid_to"))
    given = {field.name for field, _ in fact.ListFields()}
    return " ".join(f"{word} {spelt(to_ms(t))[:10]}" for word, t, name in bounds if name in given)


def fact_lines(facts: Iterable[Fact]) -> Iterator[str]:
    """Format facts as a table of slot, value, status, period, lane and evidence."""

    def row(fact: Fact) -> list[str]:
        state = dict.fromkeys([enum_word(fact, "status"), enum_word(fact, "confidence")])
        origin = fact.event or "".join(place(e.path, e.line) for e in fact.evidence[:1])
        more = f" and {len(fact.evidence) - 1:,} more" if len(fact.evidence) > 1 else ""
        said = [fact.slot or fact.relation, fact.value, ", ".join(state)]
        return [*said, _period(fact), fact.lane, origin + more]

    return table(map(row, facts))


def define_explain(parser: Parser) -> None:
    """Define the arguments and handler of `notelith explain`."""
    parser.add_argument("subject", metavar="SUBJECT", nargs="?", default="", help="a name or a ref")
    parser.add_argument("slot", metavar="SLOT", nargs="?", default="", help="a slot or a relation")
    parser.add_argument("value", metavar="VALUE", nargs="?", default="", help="only this value")
    parser.add_argument("--slot", dest="named_slot", metavar="SLOT", help="the same as SLOT")
    parser.add_argument("--event", metavar="ID", default="", help="explain this event instead")
    _add_lane(parser)
    options.add_valid_at(parser)
    options.add_known_at(parser)
    parser.runs(_explain)


def _explain(session: Session, args: Args) -> int:
    if bool(args.subject) == bool(args.event):
        raise UsageError("give SUBJECT or --event")
    request = api.ExplainRequest(
        source=session.source,
        subject=args.subject,
        event=args.event,
        slot=args.named_slot or args.slot,
        value=args.value,
        lane=args.lane,
        valid_at=args.valid_at,
        known_at=args.known_at,
    )
    reply = session.call("Explain", request, api.ExplainResponse)
    session.out.result(reply, (line for each in reply.objects for line in _explanation(each)))
    session.out.remarks(["There is more than is shown."] * reply.truncated)
    return 0


def _explanation(found: api.MemoryObject) -> Iterator[str]:
    fact = found.fact
    what = f"{fact.subject} {fact.slot or fact.relation} {fact.value} {_period(fact)}".rstrip()
    what = what if found.HasField("fact") else f"{found.note.title} ({found.note.type})"
    state = dict.fromkeys([enum_word(found, "status"), enum_word(found, "confidence")])
    yield f"{found.kind}: {what}: {', '.join(state)}, in the lane {found.lane}"
    for label, values in (("supersedes", fact.supersedes), ("superseded by", fact.superseded_by)):
        yield from [f"  {label} {', '.join(values)}"] * bool(values)
    for step in found.provenance:
        said = step.evidence
        action = f"{enum_word(said, 'action')}: " if said.action else ""
        yield f"  {action}{f'“{said.quote}”' if said.quote else '(no quote)'}"
        if said.event:
            by = f", said by {step.speaker}" if step.speaker else ""
            how = ", ".join(filter(None, (said.profile, said.extractor)))
            yield f"    event {said.event} of {spelt(to_ms(step.event_time))}{by} ({how})"
            yield from [f"    > {' '.join(step.passage.split())}"] * bool(step.passage)
        by = f" by {step.actor}" if step.actor else ""
        yield f"    {place(said.path, said.line)}, recorded in revision {said.revision}{by}"


def add_amending_commands(parser: Parser) -> None:
    """Add `end`, `correct`, `archive` and `resolve` to the `memory` command."""
    for amendment, name, summary in (
        (api.AMENDMENT_END, "end", "say that a fact or a relation has stopped being true"),
        (api.AMENDMENT_CORRECT, "correct", "say that it was another value all along"),
        (api.AMENDMENT_ARCHIVE, "archive", "set it aside, so that it holds at no time"),
        (api.AMENDMENT_RESOLVE, "resolve", "let one value win a contradiction"),
    ):
        command = parser.command(name, summary, partial(_amend, amendment))
        command.add_argument("subject", metavar="SUBJECT", help="an entity's name, or a ref")
        command.add_argument("slot", metavar="SLOT", help="a slot or a relation")
        command.add_argument("value", metavar="VALUE", nargs="?", default="", help="which value")
        if amendment == api.AMENDMENT_END:
            command.add_argument("--at", metavar="TIME", type=options.moment, help="(default: now)")
        if amendment == api.AMENDMENT_CORRECT:
            command.add_argument("--to", metavar="VALUE", required=True, help="the right value")
        _add_lane(command)
        options.add_valid_at(command)
        command.add_argument("--reason", metavar="TEXT", default="", help="why; it is the quote")
        command.add_argument("--event", metavar="ID", default="", help="the new event's id")


def _amend(amendment: api.Amendment.ValueType, session: Session, args: Args) -> int:
    request = api.AmendFactRequest(
        source=session.source,
        amendment=amendment,
        subject=args.subject,
        slot=args.slot,
        value=args.value,
        lane=args.lane,
        valid_at=args.valid_at,
        end_time=getattr(args, "at", None) if amendment == api.AMENDMENT_END else None,
        new_value=getattr(args, "to", ""),
        reason=args.reason,
        event=args.event,
    )
    reply = session.call("AmendFact", request, api.AmendFactResponse)
    stored = f"stored the event {reply.event} (revision {reply.revision})"
    session.out.result(reply, [stored, *fact_lines(reply.facts)])
    return 0


def define_forget(parser: Parser) -> None:
    """Define the arguments and handler of `notelith forget`."""
    parser.epilog = "It cannot be undone: try --dry-run first."
    parser.add_argument("subject", metavar="SUBJECT", nargs="?", default="", help="its exact name")
    parser.add_argument("--event", metavar="ID", default="", help="forget this event instead")
    parser.add_argument(
        "--mentions",
        action="store_true",
        help="also what only mentions it; it then needs no entity",
    )
    parser.add_argument("--dry-run", action="store_true", help="report, and erase nothing")
    parser.runs(_forget)


def _forget(session: Session, args: Args) -> int:
    if bool(args.subject) == bool(args.event):
        raise UsageError("give SUBJECT or --event")
    request = api.ForgetRequest(source=session.source, subject=args.subject, event=args.event)
    request.mentions, request.validate_only = args.mentions, args.dry_run
    reply = session.call("Forget", request, api.ForgetResponse)
    done = "would erase" if args.dry_run else "erased"
    lines = [f"{done} {count(len(reply.erased_paths), 'note')} (revision {reply.revision})"]
    lines += (f"  {path}" for path in reply.erased_paths)
    lines += (f"what {event} said of others is kept" for event in reply.redacted_events)
    lines += (f"still mentioned in {path}" for path in reply.mentioning_paths)
    if not args.mentions:
        lines += (
            f"`notelith forget {shlex.quote(name)} --mentions` erases the events and memory notes"
            " that hold this name"
            for name in reply.mentioned_names
        )
    session.out.result(reply, lines)
    return 0
