"""Reports on a source's notes: their findings, their scores, and their undeclared types."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from notelith._native import snake
from notelith.core import limits
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.times import now_ms, to_ms
from notelith.engine.pagination import Pager
from notelith.engine.view import View
from notelith.lookup import refs
from notelith.lookup.source_packs import active_pack
from notelith.schema.bundled import base_pack
from notelith.schema.catalog import Catalog
from notelith.schema.close_matches import closest
from notelith.schema.fields import is_own
from notelith.schema.nodes import Fault, describe
from notelith.schema.pack import SCHEMA_TYPE, Pack
from notelith.schema.rubric import score
from notelith.services.schema import note_traits
from notelith.services.schema.validation import NOTES_AT_ONCE, catalog_of, check, group_by_type
from notelith.v1 import schema_service_pb2 as api
from notelith.v1.finding_pb2 import Finding
from notelith.v1.parsed_note_pb2 import ParsedNote

_VALIDATED_AT_ONCE = 2 * NOTES_AT_ONCE
_SCORED_AT_ONCE = 50
# Scoring this many bytes costs about as much as reading one record.
_BYTES_PER_READ = 4


_SAMPLE_PATHS = 3
_READ_FOR_A_GUESS = 50


class _Step:
    """The next few notes that a request names, under the pack that its scan began with."""

    def __init__(
        self,
        view: View,
        request: api.ValidateNotesRequest | api.ScoreNotesRequest,
        cursor: bytes,
        most: int,
    ) -> None:
        if request.ref and request.type:
            raise invalid("ref", "and type cannot both be given")
        start, _, identity = cursor.decode().partition(" ")
        source, self.wanted = view.source(request.source).name, b""
        # The one note, if the request names one.
        self.only = None
        if wildcard := refs.wildcard_scope(view, source, request.ref):
            source, self.wanted = wildcard
        elif request.ref:
            self.only = refs.find_whole(view, source, request.ref)
            source = view.graph.source_of(self.only) or source
        self.source = view.source(source)
        self.pack = _pack(view, self.source.name, request.pack, identity)
        self.types = self.pack.closure(request.type, request.type_match) if request.type else []
        scope = [(self.source.name, self.types)]
        first = int(start or 0)
        self.ids = [self.only] if self.only else view.graph.ids(scope, self.wanted, first, most)
        more = len(self.ids) == most
        self.cursor = f"{self.ids[-1] + 1} {self.pack.identity}".encode() if more else b""


def _pack(view: View, source: str, named: str, identity: str) -> Pack:
    if identity and (view.snapshot.pack(identity) or identity == base_pack().identity):
        return view.stored_pack(identity)
    pack = active_pack(view, source, named)
    if identity not in ("", pack.identity):
        raise NotelithError(Reason.UNAVAILABLE, "the active pack changed meanwhile: try again")
    return pack


def validate_notes(
    view: View, request: api.ValidateNotesRequest, cursor: bytes
) -> tuple[bytes, list[api.ValidateNotesResponse]]:
    """Validate the next batch of notes. Returns a cursor (empty at the end) and the replies."""
    step = _Step(view, request, cursor, _VALIDATED_AT_ONCE)
    source, ids = step.source, step.ids
    first = api.ValidateNotesResponse(types=() if cursor else step.types, note_count=len(ids))
    catalog = catalog_of(view, source, step.pack)
    findings = list(check(view, source, catalog, ids))
    # Notes pass a schema that cannot be read, which must not look like a clean result.
    if step.only:
        (parsed,) = view.parsed(source, ids)
        _describe_schema(first, catalog, view.note(ids[0]).path, parsed)
        types = catalog.types_of(parsed.type, parsed.listed_types)
        if lacking := [type for type in types if snake(type) not in catalog.by_entity]:
            findings += _faults(catalog, lacking)
    elif step.wanted and not cursor:
        matched = view.graph.ids([(source.name, ())], step.wanted)
        faults = catalog.faults({*map(snake, group_by_type(view, catalog, matched))})
        among = set(matched)
        findings += sorted(
            (f for f in faults if view.graph.id_at(source.name, f.path) not in among),
            key=lambda fault: fault.path,
        )
    elif not cursor:
        findings += _faults(catalog, step.types)
        if request.type and not ids and not catalog.knows(request.type):
            first.notice = _no_such_type(view, source.name, catalog, request.type)
    if not view.call.has_all_lanes:
        findings = [each for each in findings if view.graph.id_at(source.name, each.path)]
    replies = [
        api.ValidateNotesResponse(findings=some, revision=view.revision)
        for some in _within_a_reply(findings)
    ]
    replies[0].MergeFrom(first)
    return step.cursor, replies


def _no_such_type(view: View, source: str, catalog: Catalog, type: str) -> str:
    used = group_by_type(view, catalog, view.ids(source))
    # The catalog also holds the schema notes of lanes that the token may not see.
    meant = closest(type, used) or (catalog.nearest_type(type) if view.call.has_all_lanes else "")
    hint = f"; did you mean `{meant}`?" if meant else ""
    return f"no note has the type {describe(type)}, and no schema declares it{hint}"


def _faults(catalog: Catalog, types: Sequence[str]) -> list[Finding]:
    """The errors in these types' schema notes, unless schema notes are being validated anyway."""
    return [] if SCHEMA_TYPE in map(snake, types) else catalog.faults(types)


def _describe_schema(
    reply: api.ValidateNotesResponse, catalog: Catalog, path: str, note: ParsedNote
) -> None:
    with suppress(Fault):
        compiled = None if snake(note.type) == SCHEMA_TYPE else catalog.for_note(path, note)
        if compiled and (compiled.definition.path or not compiled.checker.is_idle):
            reply.schema = compiled.definition.path or catalog.pack.name
            reply.schema_version = compiled.definition.version
            used = {each.category for each in note.observations if not each.subject}
            used |= {each.type for each in note.relations if is_own(each) and not each.inferred}
            known = {"", catalog.pack.default_verb, *compiled.checker.declared}
            reply.undeclared.extend(sorted(used - known))


def _within_a_reply(findings: Sequence[Finding]) -> Iterator[Sequence[Finding]]:
    """Split findings into parts that each fit a reply. There is always at least one part."""
    start = size = 0
    for at, finding in enumerate(findings):
        size += finding.ByteSize() + 8
        if size > limits.REPLY_BYTES and at > start:
            yield findings[start:at]
            start, size = at, finding.ByteSize()
    yield findings[start:]


def score_notes(
    view: View, request: api.ScoreNotesRequest, cursor: bytes
) -> tuple[bytes, list[api.ScoreNotesResponse]]:
    """Score the next batch's completeness. Returns a cursor (empty at the end) and the replies."""
    step = _Step(view, request, cursor, _SCORED_AT_ONCE)
    now, everything = now_ms(), not (request.ref or request.type)
    reply = api.ScoreNotesResponse(revision=view.revision)
    for id, parsed in zip(step.ids, view.parsed(step.source, step.ids), strict=True):
        if not (everything and snake(parsed.type) == SCHEMA_TYPE):
            note = view.note(id, content=True)
            view.graph.spend(note.size // _BYTES_PER_READ)
            found = score(step.pack, parsed, note.content, to_ms(note.update_time), now)
            found.path, found.type = note.path, note.type
            reply.scores.append(found)
    return step.cursor, [reply]


def audit_types(view: View, request: api.AuditTypesRequest) -> api.AuditTypesResponse:
    """List a page of the types that notes have and no schema or pack declares."""
    source = view.source(request.source)
    pack = active_pack(view, source.name, request.pack)
    catalog = catalog_of(view, source, pack)
    pager = Pager(view, request, [pack.identity, source.applied_pack])
    unknown: dict[str, list[int]] = {}
    if not (request.type and catalog.knows(request.type)):
        ids = view.ids(source.name, [request.type] if request.type else [])
        for type, typed in group_by_type(view, catalog, ids).items():
            if not catalog.knows(type) and snake(request.type) in ("", snake(type)):
                unknown.setdefault(snake(type), []).extend(typed)
    rest = sorted(name for name in unknown if name.encode() >= pager.start)
    following = rest[pager.size].encode() if len(rest) > pager.size else None
    reply = api.AuditTypesResponse(next_page_token=pager.token(following), revision=view.revision)
    for name in rest[: pager.size]:
        notes = note_traits.survey(view, source, pack, sorted(unknown[name])[:_READ_FOR_A_GUESS])
        reply.types.add(
            type=name,
            note_count=len(unknown[name]),
            paths=[note.path for note in notes[:_SAMPLE_PATHS]],
            suggestion=catalog.nearest_type(name),
            primitive=note_traits.guess_primitive(name, notes, pack)[0],
            dismissed=name in source.dismissed_types,
        )
    return reply
