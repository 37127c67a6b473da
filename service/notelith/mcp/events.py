"""The MCP tools that tell memory what was said, amend it and erase it."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from notelith.core.names import DEFAULT_LANE
from notelith.mcp.arguments import Arguments, Formatted, InProject, about, decoded, moment
from notelith.mcp.memory import fact_document, fact_line
from notelith.mcp.project import Project
from notelith.mcp.replies import Document, Reply, filled
from notelith.mcp.tools import Effect, tool
from notelith.v1 import memory_service_pb2 as api
from notelith.v1.agent_service_pb2 import FLAG_CODE_CONTRADICTION, ObserveRequest, ObserveResponse

_LISTED = 20
_AMENDMENTS = {
    "end": api.AMENDMENT_END,
    "correct": api.AMENDMENT_CORRECT,
    "archive": api.AMENDMENT_ARCHIVE,
    "resolve": api.AMENDMENT_RESOLVE,
}


class Said(Arguments):
    """One fact that the caller has read in a turn."""

    subject: str = ""
    slot: str = ""
    value: str = ""
    relation: str = ""
    object: str = ""
    entity: str = ""
    kind: str = ""
    quote: str = ""
    valid_from: str = ""
    valid_to: str = ""
    action: str = ""
    replaces: str = ""


class Observe(InProject, Formatted):
    """The arguments of the `observe` tool."""

    text: str = about("The turn, word for word.")
    speaker: str = about("Who said it. By default, the lane's speaker.", "")
    time: str = about("When. By default, now.", "")
    thread: str = about("A key for its conversation.", "")
    lane: str = about("By default, owner.", "")
    event: str = about("An id, which makes a retry safe.", "")
    facts: Annotated[list[Said], BeforeValidator(decoded)] = about(
        "What it states: slot and value, or relation and object, from memory_vocabulary, with a "
        "quote from the text. The subject is the speaker by default. With action end, it has "
        "stopped being true; with action correct, the value takes the place of that in replaces.",
        [],
    )


@tool(Effect.ADDS, Observe)
def observe(project: Project, args: Observe) -> Reply:
    """After each turn: keep what was said, for recall. Plain statements become facts unasked. Give
    in facts whatever else it states, ends or corrects.
    """
    project.check_exists()
    event = api.Event(id=args.event, text=args.text, speaker=args.speaker, thread=args.thread)
    event.MergeFrom(api.Event(lane=args.lane, time=moment("time", args.time)))
    for said in args.facts:
        candidate = event.candidates.add(**said.model_dump())
        if not (said.subject or said.entity):
            candidate.subject = args.speaker or _vocabulary(project).speakers.get(
                args.lane or DEFAULT_LANE, ""
            )
    request = ObserveRequest(source=project.name, event=event)
    reply = project.caller.call("Observe", request, ObserveResponse)
    id, accepted = reply.ingested.ids[0], reply.ingested.accepted
    refused = [each.message for each in reply.ingested.rejected]
    notes = {each.note.id: each.note.content for each in reply.remembered}
    doubts = [
        f.message for e in reply.remembered for f in e.flags if f.code == FLAG_CODE_CONTRADICTION
    ]
    lines = [
        f"kept the event {id}, with {accepted} statements",
        *(f"refused: {e}" for e in refused),
    ]
    lines += (f"remembered {id}: {content}" for id, content in notes.items())
    document: Document = {"event": id, "accepted": accepted}
    if refused:
        document["vocabulary"], terms = _terms(_vocabulary(project))
        lines += terms
    return Reply(
        document | filled(refused=refused, remembered=notes, contradictions=doubts), lines + doubts
    )


def _vocabulary(project: Project) -> api.GetVocabularyResponse:
    request = api.GetVocabularyRequest(source=project.name)
    return project.caller.call("GetVocabulary", request, api.GetVocabularyResponse)


def _terms(reply: api.GetVocabularyResponse) -> tuple[Document, list[str]]:
    terms = {
        "slots_with_one_value": [
            each.name for each in reply.slots if each.writable and each.singular
        ],
        "slots_with_many": [
            each.name for each in reply.slots if each.writable and not each.singular
        ],
        "relations": [*reply.offered.relations],
        "entity_kinds": [*reply.offered.entity_kinds],
        "lanes": [*reply.lanes],
    }
    return {**terms}, [
        f"{key.replace('_', ' ')}: {', '.join(names)}" for key, names in terms.items()
    ]


class MemoryVocabulary(InProject, Formatted):
    """The arguments of the `memory_vocabulary` tool."""


@tool(Effect.READS, MemoryVocabulary)
def memory_vocabulary(project: Project, _: MemoryVocabulary) -> Reply:
    """List the slots, relations and kinds of entity that observe accepts."""
    return Reply(*_terms(_vocabulary(project)))


class AmendFact(InProject, Formatted):
    """The arguments of the `amend_fact` tool."""

    action: Literal["end", "correct", "archive", "resolve"] = about(
        "end: it stopped being true. correct: it was new_value all along. archive: set it aside. "
        "resolve: this value wins a contradiction."
    )
    subject: str = about("Whose fact it is.")
    slot: str = about("A slot or a relation.")
    value: str = about("Which value, if there are several.", "")
    new_value: str = ""
    end_time: str = about("By default, now.", "")
    lane: str = ""
    reason: str = ""


@tool(Effect.CHANGES, AmendFact)
def amend_fact(project: Project, args: AmendFact) -> Reply:
    """End, correct or set aside one stored fact. Its history stays."""
    request = api.AmendFactRequest(
        source=project.name,
        amendment=_AMENDMENTS[args.action],
        subject=args.subject,
        slot=args.slot,
        value=args.value,
        new_value=args.new_value,
        end_time=moment("end_time", args.end_time),
        lane=args.lane,
        reason=args.reason,
    )
    reply = project.caller.call("AmendFact", request, api.AmendFactResponse)
    facts = [*map(fact_document, reply.facts)]
    return Reply(
        {"event": reply.event, "facts": facts},
        [f"kept the event {reply.event}", *map(fact_line, facts)],
    )


class Forget(InProject, Formatted):
    """The arguments of the `forget` tool."""

    subject: str = about("A person's or a thing's exact name.", "")
    event: str = about("Or one event's id.", "")
    mentions: bool = about("Also the events that only mention the subject.", False)
    confirm: bool = about("Erase. Without it, only list what would be erased.", False)


@tool(Effect.CHANGES, Forget)
def forget(project: Project, args: Forget) -> Reply:
    """Erase an event or a subject for good, with its history. It cannot be undone, so use it only
    when the user asks to be forgotten. For what is merely no longer true, use amend_fact.
    """
    request = api.ForgetRequest(
        source=project.name, subject=args.subject, event=args.event, mentions=args.mentions
    )
    request.validate_only = not args.confirm
    reply = project.caller.call("Forget", request, api.ForgetResponse)
    paths, left = [*reply.erased_paths], [*reply.mentioning_paths]
    lines = [
        f"erased {len(paths)} notes"
        if args.confirm
        else f"with confirm, {len(paths)} notes would be erased"
    ]
    lines += (*paths[:_LISTED], *(f"still mentioned in {path}" for path in left[:_LISTED]))
    return Reply({"erased": args.confirm, "paths": paths} | filled(mentioning_paths=left), lines)
