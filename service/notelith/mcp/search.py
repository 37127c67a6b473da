"""The MCP tools that search notes and observations, and the translation of their queries."""

import heapq
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from notelith.core import limits
from notelith.core.errors import NotelithError, invalid
from notelith.core.names import id_number, shown
from notelith.mcp import conditions, lines
from notelith.mcp.arguments import Formatted, InProject, Object, Paged, Words, about, moment
from notelith.mcp.conditions import OPERATORS, Conditions
from notelith.mcp.project import Project
from notelith.mcp.replies import (
    Document,
    Page,
    Reply,
    filled,
    names_of,
    observation_line,
    place,
    when,
)
from notelith.mcp.tools import Effect, tool
from notelith.v1 import search_service_pb2 as api
from notelith.v1.graph_service_pb2 import NOTE_ORDER_RECENT, NoteFilter
from notelith.v1.note_pb2 import Note
from notelith.v1.parsed_note_pb2 import Observation

_MOST_HITS = limits.ALL["search_hits"]
_STEADY_HITS = 50
_LINE_CHARACTERS = 400
_MODES = {
    None: api.SEARCH_MODE_UNSPECIFIED,
    "text": api.SEARCH_MODE_KEYWORD,
    "hybrid": api.SEARCH_MODE_HYBRID,
    "vector": api.SEARCH_MODE_HYBRID,
    "semantic": api.SEARCH_MODE_HYBRID,
}

_TERM = re.compile(r'"[^"]*"|[^\s"]+')


class SearchNotes(InProject, Formatted, Paged):
    """The arguments of the `search_notes` tool."""

    query: str = about(
        'Words or a question. "A phrase" is required, wor* is a prefix, and tag:a filters. '
        "Without it, the notes that pass the filters are listed, the latest first.",
        "",
    )
    search_type: Literal["text", "title", "permalink", "vector", "semantic", "hybrid"] | None = (
        about("title needs every word in the title. permalink takes * as a wildcard.", None)
    )
    note_types: Words = about("Any of these types of note.", [])
    entity_types: Words = about("What a result is: entity (a note), observation, or both.", [])
    categories: Words = about("Find observations in these categories.", [])
    tags: Words = about("All of these tags.", [])
    status: str = about("The frontmatter's status.", "")
    metadata_filters: Object = about(f"Fields with a value, or with {OPERATORS}.", {})
    after_date: str = about("Updated since a date, or within a span such as 7d.", "")
    valid_at: str = about("Find observations whose @period holds this date.", "")
    valid_overlaps: str = about("Or overlaps an interval: [2026-06-10,2026-07-27).", "")
    time_kind: Literal["valid", "effective", "occurred", "due", "mentioned"] | None = None
    projects: Words = about("Search these projects instead.", [])
    search_all_projects: bool = False
    min_similarity: float = about("Refused unless 0: scores only rank.", 0)
    compact: bool = about("Leave out the matching text.", False)


@dataclass(frozen=True, slots=True)
class _Found:
    note: Note | api.SearchHit
    observation: Observation | None = None
    score: float = 0.0
    line: int = 0
    text: str = ""


@tool(Effect.READS, SearchNotes)
def search_notes(project: Project, args: SearchNotes) -> Reply:
    """Find notes or observations, the best first, each with the line that fits best. A note need
    not have every word.
    """
    search = _Search(project, args)
    page = Page(search.results(), args)
    said: list[str] = []
    results: list[Document] = []
    for found in page.items:
        said += _result_lines(project, found, args.compact)
        if args.output_format == "json":
            results.append(_result(project, found, args.compact))
    document: Document = {"results": results} | page.document("current_page")
    document["total_is_exact"] = page.is_exact and not search.is_cut
    notices = list(dict.fromkeys(search.notices))
    return Reply(
        document | filled(notices=notices), [*said, *page.closing("Nothing was found."), *notices]
    )


class _Search:
    def __init__(self, project: Project, args: SearchNotes) -> None:
        if args.min_similarity:
            raise invalid("min_similarity", "cannot be used: a score only ranks one reply's hits")
        places = args.project or args.project_id, args.projects, args.search_all_projects
        if sum(map(bool, places)) > 1:
            raise invalid("project", "and projects and search_all_projects exclude each other")
        self._project, self._args = project, args
        self._query = Query(args.query.strip(), [])
        if args.search_type in _MODES:
            self._query = translate("query", args.query)
        self._wanted = NoteFilter(
            types=args.note_types,
            tags=[*args.tags, *self._query.tags],
            updated_after=moment("after_date", args.after_date),
        )
        on_fields = Conditions("metadata_filters", self._wanted)
        for key, condition in args.metadata_filters.items():
            on_fields.add(key, condition)
        if args.status:
            on_fields.add("status", args.status)
        self._window = conditions.window(
            project, args.valid_at, args.valid_overlaps, args.time_kind or ""
        )
        self._categories = {category.casefold() for category in args.categories}
        self.notices: list[str] = []
        # There are matches beyond those that a search can return.
        self.is_cut = False

    def results(self) -> Iterator[_Found]:
        is_ranked = self._query.text and self._args.search_type in _MODES
        find = self._ranked if is_ranked else self._listed
        kinds = [self._passing(find(of_observations)) for of_observations in self._kinds()]
        return heapq.merge(*kinds, key=_rank)

    def _kinds(self) -> list[bool]:
        kinds = {kind.lower() for kind in self._args.entity_types}
        if "relation" in kinds:
            problem = "has relation, and relations are not searched: traverse follows them"
            raise invalid("entity_types", problem)
        if strange := kinds - {"entity", "observation"}:
            problem = f"has {shown(min(strange))}: give entity or observation, or use note_types"
            raise invalid("entity_types", problem)
        if not kinds:
            return [bool(self._categories or self._window)]
        return sorted(kind == "observation" for kind in kinds)

    def _ranked(self, of_observations: bool) -> Iterator[_Found]:
        args = self._args
        is_sifted = self._window or self._categories
        request = api.SearchRequest(
            source=self._project.name,
            sources=args.projects,
            all_sources=args.search_all_projects,
            query=self._query.text,
            filter=self._wanted,
            mode=_MODES[args.search_type],
            observations=of_observations,
        )
        if of_observations:
            request.filter.categories.extend(args.categories)
        if args.search_type in ("vector", "semantic"):
            self.notices.append("words counted too, as in a hybrid search")
        # Which hits lead depends a little on how many are asked for, beyond the first few. So every
        # page is cut from one list: those few, and then the rest of all that a search can give.
        seen: set[tuple[str, int]] = set()
        first = _STEADY_HITS if is_sifted else min(args.reach, _STEADY_HITS)
        for limit in (first, _MOST_HITS):
            request.limit = limit
            reply = self._project.caller.call("Search", request, api.SearchResponse)
            self.notices += reply.notices
            if reply.unembedded_notes:
                self.notices.append(f"{reply.unembedded_notes:,} notes were ranked by words alone")
            # Break ties by lowest id, as the search itself does.
            for hit in sorted(reply.hits, key=lambda h: (-h.score, id_number(h.id), h.line)):
                if (key := (hit.id, hit.observation.span.start)) not in seen:
                    seen.add(key)
                    observation = hit.observation if of_observations else None
                    yield _Found(hit, observation, hit.score, hit.line, hit.snippet)
            if not reply.truncated:
                return
        self.is_cut = True
        self.notices.append(f"only the best {_MOST_HITS:,} matches were read: narrow the search")

    def _listed(self, of_observations: bool) -> Iterator[_Found]:
        args, text = self._args, self._query.text
        wanted = NoteFilter()
        wanted.CopyFrom(self._wanted)
        if len(args.categories) == 1:
            wanted.categories.extend(args.categories)
        if args.search_type == "permalink":
            wanted.pattern = text
        words = text.casefold().split() if args.search_type == "title" else []
        names = args.projects or [self._project.name]
        if args.search_all_projects:
            names = [source.name for source in self._project.sources()]
        lists = (
            self._project.other(name).notes(wanted, NOTE_ORDER_RECENT, args.reach, self.notices)
            for name in dict.fromkeys(names)
        )
        named = {self._page_named(name, text) for name in names} if words else set()
        for note in heapq.merge(*lists, key=lambda note: -note.update_time.seconds):
            in_title = all(word.strip('"*') in note.title.casefold() for word in words)
            if not in_title and note.id not in named:
                continue
            if not of_observations:
                yield _Found(note)
            elif got := self._project.get_listed(note):
                yield from (_Found(note, each, line=each.line) for each in got.parsed.observations)

    def _page_named(self, project: str, name: str) -> str:
        """The id of the note that has this name in its dialect or as its top heading, if any."""
        name = name.strip('" ')
        try:
            got = self._project.other(project).get(name)
        except NotelithError:
            return ""
        known = (each.casefold() for each in (*got.parsed.names, got.parsed.top_heading))
        return got.note.id if name.casefold() in known else ""

    def _passing(self, candidates: Iterable[_Found]) -> Iterator[_Found]:
        for found in candidates:
            if found.observation and not self._fits(found.observation):
                continue
            if not found.observation and (self._categories or self._window):
                got = self._project.get_listed(found.note)
                if not got or not any(map(self._fits, got.parsed.observations)):
                    continue
            yield found

    def _fits(self, observation: Observation) -> bool:
        if self._categories and observation.category.casefold() not in self._categories:
            return False
        return not self._window or self._window.meets(observation)


def _rank(found: _Found) -> tuple[float, int]:
    return -found.score, -found.note.update_time.seconds if isinstance(found.note, Note) else 0


def _text(found: _Found) -> str:
    return _clipped(observation_line(found.observation) if found.observation else found.text)


def _clipped(text: str, around: int = 0) -> str:
    """Cut a long line to a window around an offset, marking each cut end with `…`."""
    start = max(0, min(around - _LINE_CHARACTERS // 2, len(text) - _LINE_CHARACTERS))
    end = start + _LINE_CHARACTERS
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))


def _result_lines(project: Project, found: _Found, compact: bool) -> list[str]:
    note, text = found.note, _text(found)
    head = f"{project.ref(note.source, note.path)} | {note.title} ({note.type})"
    return [head] if compact or not text else [head, f"  {found.line}: {text}"]


def _result(project: Project, found: _Found, compact: bool) -> Document:
    note = found.note
    return names_of(note) | filled(
        type="observation" if found.observation else "entity",
        note_type=note.type,
        project=found.note.source != project.name and found.note.source,
        score=round(found.score, 3),
        category=found.observation and found.observation.category,
        content=not compact and _text(found),
        line=found.line,
        updated_at=when(note.update_time),
    )


class Grep(InProject, Paged):
    """The arguments of the `grep` tool."""

    pattern: str = about("Words, as for search_notes. It is no regular expression.")
    semantic: bool = about("Rank by meaning too.", False)
    context_lines: int | None = about(
        "List the lines that hold the pattern as it is, in any case, and so many around each.",
        None,
        ge=0,
        le=10,
    )
    max_matches: int = about("For each note, with context_lines.", 10, ge=1, le=100)


@tool(Effect.READS, Grep)
def grep(project: Project, args: Grep) -> Reply:
    """Find notes by their words, and with context_lines show the matching lines of each."""
    if not args.pattern.strip():
        raise invalid("pattern", "is empty")
    if args.context_lines is None and args.max_matches != Grep.model_fields["max_matches"].default:
        raise invalid("max_matches", "needs context_lines")
    if args.context_lines is not None and args.semantic:
        raise invalid("semantic", "finds notes that lack the pattern, so context_lines has no use")
    is_literal = args.context_lines is not None
    wanted = SearchNotes(
        # In lower case it holds no operator, and the star lets its last word be part of one.
        query=f"{args.pattern.lower().replace(':', ' ')}*" if is_literal else args.pattern,
        search_type="hybrid" if args.semantic else "text",
        page=args.page,
        page_size=args.page_size,
    )
    if args.context_lines is None:
        return search_notes.handler(project, wanted)
    search = _Search(project, wanted)
    page = Page(search.results(), args)
    said: list[str] = []
    for found in page.items:
        if got := project.get_listed(found.note):
            said += _windows(got.note, args.pattern, args.context_lines, args.max_matches)
    if page.items and not said:
        said.append("The notes on this page have its words, but no line holds it as it is.")
    return Reply({}, [*said, *page.closing("Nothing was found."), *search.notices])


def _windows(note: Note, pattern: str, around: int, most: int) -> Iterator[str]:
    every = [line.rstrip("\r\n") for line in lines.split(note.content)]
    places = [line.lower().find(pattern.lower()) for line in every]
    matches = [at for at, found in enumerate(places) if found >= 0]
    if matches:
        yield f"{note.path} | {note.title}"
    near = {at + step for at in matches[:most] for step in range(-around, around + 1)}
    for at in sorted(near):
        if 0 <= at < len(every):
            yield f"  {at + 1}{':' if places[at] >= 0 else '-'} {_clipped(every[at], places[at])}"
    if matches[most:]:
        yield f"  and {len(matches) - most:,} more, from {place(note.path, matches[most] + 1)}"


class Query(NamedTuple):
    """A translated query: the text to search for, and the tags from its `tag:` terms."""

    text: str
    tags: list[str]


def translate(field: str, text: str) -> Query:
    """Translate `AND`, `OR` and `tag:` into the syntax of `Search`, or raise if it cannot.

    `Search` matches any of its words and requires its quoted phrases, which gives OR and AND.
    """
    terms: list[str] = _TERM.findall(text)
    tagged = [term for term in terms if term.startswith("tag:") and len(term) > 4]
    operators = {term.strip("()") for term in terms} & {"AND", "OR", "NOT"}
    if not (tagged or operators) or operators == set(terms):
        return Query(text.strip(), [])
    words = [t for t in terms if t not in tagged and t.strip("()") not in (*operators, "")]
    problem = ""
    if "NOT" in operators:
        problem = "has NOT, and a search cannot exclude words"
    elif len(operators) > 1:
        problem = "mixes AND with OR: make a search for each side"
    elif "OR" in operators and (tagged or any(word.startswith('"') for word in words)):
        problem = "joins a tag or a phrase with OR: make a search for each side"
    elif "AND" in operators and any(word.rstrip(")").endswith("*") for word in words):
        problem = "joins a prefix with AND, which can only require whole words"
    if problem:
        raise invalid(field, f"{problem}. In lower case, and, or and not are ordinary words")
    if "AND" in operators:
        words = [word if word.startswith('"') else f'"{word}"' for word in words]
    return Query(" ".join(words), [tag for term in tagged for tag in term[4:].split(",") if tag])
