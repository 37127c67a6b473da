"""The MCP tools that read one note, whole or in part."""

import re
from collections.abc import Sequence
from contextlib import suppress

from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import shown
from notelith.markdown import meaning
from notelith.markdown.sections import by_anchor, is_named, listed_lines
from notelith.mcp import lines
from notelith.mcp.arguments import IDENTIFIER, LARGEST, Formatted, InProject, Paged, about
from notelith.mcp.project import Project
from notelith.mcp.replies import (
    Document,
    Page,
    Reply,
    Verbatim,
    filled,
    first_few,
    names_of,
    when,
    word,
)
from notelith.mcp.tools import Effect, tool
from notelith.v1.note_service_pb2 import GetNoteResponse
from notelith.v1.parsed_note_pb2 import Heading, TaskStatus
from notelith.v1.search_service_pb2 import SEARCH_MODE_KEYWORD, SearchRequest, SearchResponse

_CHARACTERS_PER_TOKEN = 4
_DEFAULT_TOKENS = 10_000
_MOST_DATA = 50
_DATA_CHARACTERS = 200
_NUMBERED = re.compile(r"(.+)\[([0-9]{1,6})\]")


class Named(InProject):
    """The arguments that name one note, which are all that `view_note` takes."""

    identifier: str = about(f"{IDENTIFIER} Add #Heading for one section.")


class Ranged(Named):
    """The arguments that name a note and a range of its lines."""

    start_line: int | None = about("Counted from 1, with the frontmatter.", None, ge=1, le=LARGEST)
    end_line: int | None = about("The last line to read.", None, ge=1, le=LARGEST)


class ReadNote(Ranged, Formatted, Paged):
    """The arguments of the `read_note` tool."""

    include_frontmatter: bool = about("Give its text too. A range of lines always does.", False)
    include_content: bool = about("False gives only the names, frontmatter and checksum.", True)


@tool(Effect.READS, ReadNote)
def read_note(project: Project, args: ReadNote) -> Reply:
    """Read a note. A long one is cut, and says where to go on. If no note has the name, the error
    lists notes like it, and page and page_size page that list.
    """
    try:
        got = _find(project, args.identifier)
    except NotelithError as error:
        if error.reason is Reason.NOTE_NOT_FOUND:
            _suggest(project, args, error)
        raise
    if args.include_content:
        return _reply(project, got, _range(got, args), args.include_frontmatter)
    if args.start_line or args.end_line:
        raise invalid("include_content", "is false, so start_line and end_line cannot be given")
    return Reply(_describe(got) | _data(got), _head(project, got, with_frontmatter=True))


@tool(Effect.READS, Named)
def view_note(project: Project, args: Named) -> Reply:
    """Read a note with its frontmatter, to show it to the user."""
    got = _find(project, args.identifier)
    return _reply(project, got, _part(got), include_frontmatter=True)


class ReadContent(InProject):
    """The arguments of the `read_content` tool."""

    path: str = about("A note's path in the project. Other kinds of file are not stored.")


@tool(Effect.READS, ReadContent, json=True)
def read_content(project: Project, args: ReadContent) -> Reply:
    """Read a note's text exactly as it is stored."""
    got = _find(project, args.path)
    text, place = _read(got, _part(got), True, _DEFAULT_TOKENS)
    kind = {"type": "text", "content_type": "text/markdown", "encoding": "utf-8"}
    return Reply(kind | {"text": text} | place, ())


class Cat(Ranged):
    """The arguments of the `cat` tool."""

    section: str = about("A heading, Outer/Inner, or Heading[1] for the second of a name.", "")
    max_tokens: int = about(
        "Roughly. Only whole lines are given.", _DEFAULT_TOKENS, ge=1, le=250_000
    )
    include_frontmatter: bool = True


@tool(Effect.READS, Cat, json=True)
def cat(project: Project, args: Cat) -> Reply:
    """Read a note, a section or a range of lines, within a budget. If it is truncated, go on with
    continue_line as start_line.
    """
    got = _find(project, args.identifier)
    span = _range(got, args)
    if args.section:
        if span:
            raise invalid("section", "cannot be given with a range of lines, or with #Heading")
        span = _section(got.parsed.headings, args.section)
    text, place = _read(got, span, args.include_frontmatter, args.max_tokens, always_place=True)
    section = {"section": args.section} if args.section else {}
    return Reply(_describe(got) | section | {"content": text} | place, ())


def _find(project: Project, ref: str) -> GetNoteResponse:
    """Get a note. A ref that matches nothing is retried as `project/name`, as in `work/plan`."""
    try:
        return project.get(ref.removeprefix("/"))
    except NotelithError as error:
        if error.reason is Reason.NOTE_NOT_FOUND and "/" in ref and ":" not in ref:
            try:
                return project.get(f"memory://{ref.removeprefix('/')}")
            except NotelithError as second:
                if second.reason is Reason.AMBIGUOUS_REF:
                    raise
        raise


def _suggest(project: Project, args: ReadNote, error: NotelithError) -> None:
    request = SearchRequest(
        source=project.name,
        query=args.identifier.removeprefix("memory://"),
        limit=min(args.reach, LARGEST),
        mode=SEARCH_MODE_KEYWORD,
    )
    # If the search fails, the caller must still get the original not-found error.
    with suppress(NotelithError):
        hits = project.caller.call("Search", request, SearchResponse).hits
        if (page := Page((hit.path for hit in hits), args)).items:
            more = f", and more on page {args.page + 1}" if page.has_more else ""
            error.message += f". Notes like it: {', '.join(page.items)}{more}"
            error.metadata["related_results"] = "\n".join(page.items)


def _part(got: GetNoteResponse) -> range | None:
    """The lines of the section, block or observation that the ref names."""
    if not got.HasField("excerpt"):
        return None
    return range(got.excerpt.line, got.excerpt.line + len(lines.split(got.excerpt.content)))


def _range(got: GetNoteResponse, args: Ranged) -> range | None:
    if not (args.start_line or args.end_line):
        return _part(got)
    span = range(args.start_line or 1, (args.end_line or LARGEST) + 1)
    if not span:
        raise invalid("end_line", "is before start_line")
    if part := _part(got):
        span = range(max(span.start, part.start), min(span.stop, part.stop))
        if not span:
            problem = f"and end_line miss the part named, on lines {part.start} to {part.stop - 1}"
            raise invalid("start_line", problem)
    return span


def _section(headings: Sequence[Heading], name: str) -> range:
    fits = _sections(headings, name)
    if not fits and (numbered := _NUMBERED.fullmatch(name)):
        fits = _sections(headings, numbered[1])[int(numbered[2]) :][:1]
    if not fits:
        known = ", ".join(first_few([shown(heading.text) for heading in headings])) or "none"
        message = f"there is no heading {shown(name)}: the note has {known}"
        raise NotelithError(Reason.NOTE_NOT_FOUND, message)
    if len(fits) > 1:
        places = listed_lines([each.start for each in fits])
        message = f"{len(fits):,} headings are {shown(name)}, on lines {places}: add [0] or [1]"
        raise NotelithError(Reason.AMBIGUOUS_REF, message)
    return fits[0]


def _sections(headings: Sequence[Heading], name: str) -> list[range]:
    def lines_under(at: int) -> range:
        later = (h.line for h in headings[at + 1 :] if h.level <= headings[at].level)
        return range(headings[at].line, next(later, LARGEST))

    outer, _, inner = name.partition("/")
    fits = [lines_under(at) for at, heading in enumerate(headings) if is_named(heading, name)]
    fits = fits or [lines_under(at) for at in by_anchor(headings, name)]
    if fits or not inner:
        return fits
    return [
        found
        for parent in _sections(headings, outer)
        for found in _sections([h for h in headings if parent.start < h.line <= parent.stop], inner)
        if found.start < parent.stop
    ]


def _read(
    got: GetNoteResponse,
    span: range | None,
    include_frontmatter: bool,
    tokens: int,
    always_place: bool = False,
) -> tuple[str, Document]:
    """Return the text that fits `tokens` and, for a partial read, its line range."""
    every = lines.split(got.note.content)
    start = span.start if span else 1 if include_frontmatter else lines.first_of_body(got, every)
    wanted = every[start - 1 : span.stop - 1 if span else None]
    if span and span == _part(got):
        # The observations that a wildcard names need not be next to each other.
        wanted = lines.split(got.excerpt.content)
    given = lines.fitting(wanted, tokens * _CHARACTERS_PER_TOKEN)
    is_cut, end = len(given) < len(wanted), start + len(given) - 1
    place: Document = {}
    if span or is_cut or always_place:
        place = {"start_line": start, "end_line": end, "total_lines": len(every)}
        place |= {"truncated": is_cut} | ({"continue_line": end + 1} if is_cut else {})
    return "".join(given), place


def _describe(got: GetNoteResponse) -> Document:
    return names_of(got.note) | {
        "frontmatter": meaning.fields(got.parsed),
        "checksum": got.note.checksum,
        "updated_at": when(got.note.update_time),
    }


def _data(got: GetNoteResponse, span: range | None = None) -> Document:
    """The first inline fields and tasks of the note, or of those lines, and their full counts."""
    fields = [each for each in got.parsed.fields if span is None or each.line in span]
    tasks = [each for each in got.parsed.tasks if span is None or each.line in span]
    return filled(
        fields=[
            {"key": each.key, "value": each.value[:_DATA_CHARACTERS], "line": each.line}
            for each in fields[:_MOST_DATA]
        ],
        field_count=len(fields),
        tasks=[
            {"status": word(TaskStatus, each.status), "text": each.text[:_DATA_CHARACTERS]}
            | filled(line=each.line, due=each.HasField("due_time") and when(each.due_time))
            for each in tasks[:_MOST_DATA]
        ],
        task_count=len(tasks),
    )


def _head(project: Project, got: GetNoteResponse, with_frontmatter: bool) -> list[str]:
    note = got.note
    head = [f"{project.ref(note.source, note.path)} ({note.type}), checksum {note.checksum}"]
    if with_frontmatter and (fields := meaning.fields(got.parsed)):
        head.append(f"frontmatter: {Reply(fields, ()).render(as_json=True)}")
    return head


def _reply(
    project: Project, got: GetNoteResponse, span: range | None, include_frontmatter: bool
) -> Reply:
    text, place = _read(got, span, include_frontmatter, _DEFAULT_TOKENS)
    head = _head(project, got, with_frontmatter=not (span or include_frontmatter))
    if place and not text:
        head.append(f"It has only {place['total_lines']} lines.")
    elif place:
        head.append("Lines {start_line} to {end_line} of {total_lines}.".format_map(place))
    if place.get("truncated"):
        head.append(f"This is cut short: read on with start_line={place['continue_line']}.")
    given = range(place["start_line"], place["end_line"] + 1) if place else None
    document = _describe(got) | {"content": text} | place | _data(got, given)
    return Reply(document, [*head, "", Verbatim(text)])
