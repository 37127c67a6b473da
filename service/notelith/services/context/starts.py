"""The notes that a query names or finds."""

from dataclasses import dataclass, field
from urllib.parse import unquote

from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import shown
from notelith.engine.view import View
from notelith.lookup import refs
from notelith.lookup.excerpts import places
from notelith.services.context.filters import LeftOut, Screen
from notelith.services.context.neighbours import number
from notelith.services.graph.filters import Selection
from notelith.v1 import context_service_pb2 as api
from notelith.v1.graph_service_pb2 import NOTE_ORDER_RECENT, NoteFilter, QueryNotesResponse
from notelith.v1.note_pb2 import Note
from notelith.v1.search_service_pb2 import SearchRequest

# Longer text is taken for a question without being looked up.
_NAME_CHARACTERS = 2_000
# How far a wildcard's matches are read in search of those that have the part that it names.
_PROBED_NOTES = 2_000
_PROBED_BYTES = 32 << 20


@dataclass(slots=True)
class Candidate:
    """A note that may go into a context, with its score and how it was reached."""

    id: int
    score: float = 1.0
    depth: int = 0
    # The notes that led to it, the strongest first.
    parents: list[int] = field(default_factory=list)
    # What the ref names within it.
    part: str = ""
    # Where it fits the question.
    line: int = 0
    snippet: str = ""
    # It is there to answer a question, and was not asked for as a note.
    is_for_question: bool = False


@dataclass(slots=True)
class Starts:
    """The notes that a context starts from, and whether the query was a ref or a question."""

    kind: api.QueryKind.ValueType
    candidates: list[Candidate]
    notices: list[str] = field(default_factory=list)


def find(
    view: View, request: api.BuildContextRequest, screen: Screen, left_out: LeftOut, most: int
) -> Starts:
    """Resolve the query as a ref, a wildcard or a question, to at most `most` starting notes."""
    if request.kind not in api.QueryKind.values():
        raise invalid("kind", f"is {request.kind}, which is no QueryKind")
    source, query = view.source(request.source).name, request.query.strip()
    if not query:
        return Starts(request.kind, [], ["the query is empty"])
    if request.kind == api.QUERY_KIND_REF or (refs.is_address(query) and not request.kind):
        if refs.is_wildcard(query) and (found := refs.search(view, source, query)).wildcard:
            return _matching(view, source, query, found, screen, left_out, most)
        return _named(view, source, query)
    notices = []
    if not request.kind and len(query) <= _NAME_CHARACTERS:
        try:
            return _named(view, source, query)
        except NotelithError as error:
            if error.reason is Reason.AMBIGUOUS_REF:
                notices.append("several notes have that name, so it was searched for")
            elif error.reason is not Reason.NOTE_NOT_FOUND:
                raise
    starts = _answering(view, request, screen, left_out, most)
    starts.notices[:0] = notices
    return starts


def _has_part(view: View, note: Note, part: str) -> bool:
    (parsed,) = view.parsed(view.source(note.source), [number(note.id)])
    return bool(places(parsed, part, note.size))


def _named(view: View, source: str, ref: str) -> Starts:
    id, part = refs.find_part(view, source, ref)
    part = "" if part == "#" else part
    if part and not _has_part(view, note := view.note(id), part):
        message = f"{note.path} has no {shown(part)}"
        raise NotelithError(Reason.NOTE_NOT_FOUND, message, ref=ref[:1000])
    return Starts(api.QUERY_KIND_REF, [Candidate(id, part=part)])


def _matching(
    view: View,
    source: str,
    ref: str,
    found: refs.Found,
    screen: Screen,
    left_out: LeftOut,
    most: int,
) -> Starts:
    part = "" if found.part == "#" else found.part
    unread = set(screen.passing(found.ids))
    candidates: list[Candidate] = []
    room = _PROBED_BYTES
    count = _PROBED_NOTES if part else most
    for note in _latest(view, source, ref, found.part, screen, count) if unread else ():
        if len(candidates) == most or room < 0:
            break
        unread.discard(number(note.id))
        room -= note.size if part else 0
        if not part or _has_part(view, note, part):
            candidates.append(Candidate(number(note.id), part=part))
    left_out.add(api.OMISSION_REASON_NOTE_LIMIT, unread)
    return Starts(api.QUERY_KIND_REF, candidates, [] if candidates else ["no note fits the URL"])


def _latest(view: View, source: str, ref: str, part: str, screen: Screen, most: int) -> list[Note]:
    """A wildcard's matches that pass the type and time filters, the latest first."""
    for spelling in dict.fromkeys([ref, unquote(ref)]):
        notes = spelling.removesuffix(part if part.startswith("#") else part and f"/{part}")
        named, pattern = refs.split_url(view, source, notes)
        types = [each for each in screen.closure.by_source if each[0] == named]
        wanted = NoteFilter(pattern=pattern)
        wanted.MergeFrom(screen.timeframe)
        selection = Selection(types, wanted.SerializeToString())
        page, _ = view.graph.query(selection, NOTE_ORDER_RECENT, b"", most)
        if page:
            return list(QueryNotesResponse.FromString(page).notes)
    return []


def _answering(
    view: View, request: api.BuildContextRequest, screen: Screen, left_out: LeftOut, most: int
) -> Starts:
    from notelith.services.search.hits import find_hits  # A ref needs none of it.

    wanted = NoteFilter(types=request.types, type_match=request.type_match)
    wanted.MergeFrom(screen.timeframe)
    found = find_hits(
        view,
        SearchRequest(
            source=request.source,
            all_sources=request.all_sources,
            query=request.query,
            filter=wanted,
            limit=2 * most,
            mode=request.mode,
            rerank=request.rerank,
            pack=request.pack,
        ),
    )
    left_out.more_matches = found.truncated
    left_out.add(api.OMISSION_REASON_NOTE_LIMIT, (number(hit.id) for hit in found.hits[most:]))
    best = max((hit.score for hit in found.hits), default=0) or 1
    candidates = []
    for hit in found.hits[:most]:
        score = max(hit.score / best, 1e-6)
        if hit.parts.keyword or hit.parts.semantic:
            candidates.append(Candidate(number(hit.id), score, line=hit.line, snippet=hit.snippet))
        elif request.depth or not request.HasField("depth"):
            # A hit only names it, which is a hop as a link is.
            candidates.append(Candidate(number(hit.id), score, depth=1))
    notices = list(found.notices)
    if not candidates:
        within = " within the filters" if request.types or screen.timeframe.ByteSize() else ""
        notices.append(f"no note fits the question{within}")
    return Starts(api.QUERY_KIND_QUESTION, candidates, notices)
