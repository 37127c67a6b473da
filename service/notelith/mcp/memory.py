"""The MCP tools for facts and memory notes, in a project whose pack describes memory."""

from collections.abc import Iterator

from pydantic import Field

from notelith.core import limits
from notelith.mcp.arguments import Formatted, InProject, Paged, Words, about, moment
from notelith.mcp.project import Project
from notelith.mcp.replies import Document, Page, Reply, Verbatim, filled, place, when, word
from notelith.mcp.tools import Effect, tool
from notelith.v1 import agent_service_pb2 as api
from notelith.v1.fact_pb2 import Confidence, Fact, MemoryStatus
from notelith.v1.memory_service_pb2 import ListFactsRequest, ListFactsResponse
from notelith.v1.note_pb2 import AsOf

_MOST = limits.ALL["recalled_items"]
_VALID_AT = "Give the facts that held at this date, instead of now."
_LANE = "Only this lane, such as owner."


class Recall(InProject, Formatted):
    """The arguments of the `recall` tool."""

    query: str = about("The question, in any words.")
    subjects: list[str] = about("More people or things whose facts to bring.", [])
    speaker: str = about('Who "I" is in the question.', "")
    lane: str = about(_LANE, "")
    valid_at: str = about(_VALID_AT, "")
    max_notes: int = Field(10, ge=1, le=_MOST)
    max_facts: int = Field(50, ge=1, le=_MOST)
    max_passages: int = Field(10, ge=0, le=_MOST)
    max_tokens: int = Field(0, ge=0, le=limits.ALL["context_tokens"])


@tool(Effect.READS, Recall)
def recall(project: Project, args: Recall) -> Reply:
    """Before answering: give the current facts, remembered claims, appointments and earlier words
    that bear on a question. For other notes, use search_notes.
    """
    request = api.RecallRequest(
        source=project.name,
        query=args.query,
        subjects=args.subjects,
        lane=args.lane,
        speaker=args.speaker,
        max_notes=args.max_notes,
        max_facts=args.max_facts,
        max_passages=args.max_passages,
        max_tokens=args.max_tokens,
        valid_at=moment("valid_at", args.valid_at),
    )
    reply = project.caller.call("Recall", request, api.RecallResponse)
    document = {
        "facts": [fact_document(fact) for fact in reply.facts],
        "notes": [_note(note) for note in reply.notes],
        "passages": [_passage(passage) for passage in reply.passages],
        "appointments": [
            filled(
                summary=e.summary,
                when=e.when,
                location=e.location,
                status=e.status,
                repeats=e.repeats,
            )
            for e in reply.appointments
        ],
        "truncated": reply.truncated,
    }
    more = ["There is more than max_notes, max_facts and max_tokens allow."] * reply.truncated
    return Reply(document, [Verbatim(reply.markdown.rstrip()), *more])


def _passage(passage: api.EventPassage) -> Document:
    return filled(
        event=passage.event,
        speaker=passage.speaker,
        time=when(passage.time),
        title=passage.title,
        text=passage.text,
        previous=passage.HasField("previous") and _passage(passage.previous),
        next=passage.HasField("next") and _passage(passage.next),
        superseded=[*map(fact_document, passage.superseded)],
    )


class Remember(InProject, Formatted):
    """The arguments of the `remember` tool."""

    content: str = about("One claim that stands alone.")
    context: str = about("When or why it matters.", "")
    keywords: Words = about("Exact terms and names. Empty ones are filled in, as tags are.", [])
    tags: Words = about("Broad classes.", [])
    category: str = ""
    lane: str = about("By default, owner.", "")
    supersedes: Words = about("The ids of remembered claims that this one replaces.", [])


@tool(Effect.ADDS, Remember)
def remember(project: Project, args: Remember) -> Reply:
    """Keep one claim for later recall. The reply says what is weak in it, and which claims are
    like it. A claim that is already kept is not stored again.
    """
    project.check_exists()
    note = api.MemoryNote(
        content=args.content,
        context=args.context,
        keywords=args.keywords,
        tags=args.tags,
        category=args.category,
        lane=args.lane,
        links=(
            api.MemoryLink(target=id, ground=api.GROUND_REFINEMENT, supersedes=True)
            for id in args.supersedes
        ),
    )
    request = api.RememberRequest(source=project.name, note=note)
    reply = project.caller.call("Remember", request, api.RememberResponse)
    flags = [flag.message for flag in reply.flags]
    alike = [each.note for each in (*reply.duplicates, *reply.neighbours)]
    similar = {each.id: each.content for each in alike if each.id != reply.note.id}
    action = "remembered" if reply.created else "nothing was stored, since this is already"
    said = [f"{action} {reply.note.id} ({reply.note.path})", *(f"weak: {flag}" for flag in flags)]
    said += (f"like {id}: {content}" for id, content in similar.items())
    document = {"created": reply.created} | _note(reply.note)
    return Reply(document | filled(flags=flags, similar=similar), said)


class Facts(InProject, Formatted, Paged):
    """The arguments of the `facts` tool."""

    subject: str = about("A person's or a thing's name, or any note's.")
    slot: str = about("Only this slot or relation, such as employer.", "")
    lane: str = about(_LANE, "")
    valid_at: str = about(_VALID_AT, "")
    known_at: str = about("Answer from what was stored by this date.", "")
    include_past: bool = about("Also the facts that do not hold then.", False)
    page_size: int = Field(50, ge=1, le=1_000)


@tool(Effect.READS, Facts)
def facts(project: Project, args: Facts) -> Reply:
    """List what holds of a subject, with when it held and the words that it rests on."""
    known_at = moment("known_at", args.known_at)
    request = ListFactsRequest(
        source=project.name,
        subject=args.subject,
        slot=args.slot,
        lane=args.lane,
        valid_at=moment("valid_at", args.valid_at),
        known_at=known_at and AsOf(time=known_at),
        all=args.include_past,
        page_size=min(args.reach, limits.ALL["page_size"]),
    )
    page = Page(_every_fact(project, request), args)
    found = [fact_document(fact) for fact in page.items]
    nothing = "Nothing is known." if args.include_past else "Nothing holds at that time."
    said = [*map(fact_line, found), *page.closing(nothing)]
    return Reply({"facts": found} | page.document(), said)


def _every_fact(project: Project, request: ListFactsRequest) -> Iterator[Fact]:
    while True:
        reply = project.caller.call("ListFacts", request, ListFactsResponse)
        yield from (*reply.facts, *reply.relations)
        if not reply.next_page_token:
            return
        request.page_token = reply.next_page_token


def fact_document(fact: Fact) -> Document:
    """A fact as the tools give it in JSON."""
    return filled(
        subject=fact.subject,
        slot=fact.slot,
        relation=fact.relation,
        value=fact.value,
        status=word(MemoryStatus, fact.status),
        confidence=word(Confidence, fact.confidence),
        valid_from=fact.HasField("valid_from") and when(fact.valid_from),
        valid_to=fact.HasField("valid_to") and when(fact.valid_to),
        lane=fact.lane,
        quote=fact.quote,
        source="".join(place(each.path, each.line) for each in fact.evidence[:1]),
    )


def fact_line(fact: Document) -> str:
    """What `fact_document` gives, as a line of text."""
    parts = [fact["status"], f"lane {fact.get('lane', '')}"]
    parts += (f"{key[6:]} {fact[key][:10]}" for key in ("valid_from", "valid_to") if key in fact)
    quote = f" {fact['quote']!r}" if "quote" in fact else ""
    said = f"{fact.get('slot') or fact.get('relation')}: {fact.get('value', '')}"
    return f"{said} ({', '.join(parts)}){quote} {fact.get('source', '')}"


def _note(note: api.MemoryNote) -> Document:
    return filled(
        id=note.id,
        content=note.content,
        context=note.context,
        keywords=list(note.keywords),
        tags=list(note.tags),
        category=note.category,
        lane=note.lane,
        file_path=note.path,
    )
