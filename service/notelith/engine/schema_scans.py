"""Validating and scoring notes as streams, with no snapshot held between replies."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from notelith._native import snake
from notelith.engine import refs
from notelith.engine.packs import active_pack
from notelith.engine.validation import NOTES_AT_ONCE, catalog_of, check
from notelith.engine.view import View, Views
from notelith.model import limits
from notelith.model.errors import invalid
from notelith.model.times import now_ms, to_ms
from notelith.schema.catalog import Catalog
from notelith.schema.fields import is_own
from notelith.schema.nodes import Fault
from notelith.schema.pack import SCHEMA_TYPE
from notelith.schema.rubric import score
from notelith.v1 import schema_service_pb2 as api
from notelith.v1.finding_pb2 import Finding
from notelith.v1.parsed_note_pb2 import ParsedNote

_VALIDATED_AT_ONCE = 2 * NOTES_AT_ONCE
_SCORED_AT_ONCE = 50


class _Scope:
    """The notes that a request names, a few at a time, all under the pack that it began with."""

    def __init__(
        self, view: View, request: api.ValidateNotesRequest | api.ScoreNotesRequest
    ) -> None:
        if request.ref and request.type:
            raise invalid("ref", "and type cannot both be given")
        self.source = view.source(request.source).name
        self._only = refs.find_whole(view, self.source, request.ref) if request.ref else None
        if self._only:
            self.source = view.graph.source_of(self._only) or self.source
        self.pack = active_pack(view, self.source, request.pack)
        self.types = self.pack.closure(request.type, request.type_match) if request.type else []
        self._start = 0
        self.done = False

    def next_ids(self, view: View, most: int) -> list[int]:
        if self._only:
            self.done = True
            return [self._only] if view.graph.source_of(self._only) else []
        ids = view.graph.ids([(self.source, self.types)], b"", self._start, most)
        self.done = len(ids) < most
        self._start = ids[-1] + 1 if ids else 0
        return ids


def validate_notes(
    views: Views, request: api.ValidateNotesRequest
) -> Iterator[api.ValidateNotesResponse]:
    with views.open() as view:
        scope = _Scope(view, request)
    reply, is_first = api.ValidateNotesResponse(types=scope.types), True
    while not scope.done:
        with views.open() as view:
            source = view.source(scope.source)
            catalog = catalog_of(view, source, scope.pack)
            ids = scope.next_ids(view, _VALIDATED_AT_ONCE)
            findings = list(check(view, source, catalog, ids))
            # Notes pass a schema that cannot be read, which must not look like a clean result.
            if request.ref and ids:
                (parsed,) = view.parsed(source, ids)
                _describe_schema(reply, catalog, view.note(ids[0]).path, parsed)
                if snake(parsed.type) not in catalog.by_entity:
                    findings += _faults(catalog, [parsed.type])
            elif is_first:
                findings += _faults(catalog, scope.types)
            reply.note_count, revision = len(ids), view.revision
        for some in _within_a_reply(findings):
            reply.findings.extend(some)
            reply.revision = revision
            yield reply
            reply, is_first = api.ValidateNotesResponse(), False


def _faults(catalog: Catalog, types: Sequence[str]) -> list[Finding]:
    """Those of the schema notes for these types, unless they are among the notes checked."""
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
    """At least one part, even an empty one."""
    start = size = 0
    for at, finding in enumerate(findings):
        size += finding.ByteSize() + 8
        if size > limits.REPLY_BYTES and at > start:
            yield findings[start:at]
            start, size = at, finding.ByteSize()
    yield findings[start:]


def score_notes(views: Views, request: api.ScoreNotesRequest) -> Iterator[api.ScoreNotesResponse]:
    with views.open() as view:
        scope = _Scope(view, request)
    now, everything = now_ms(), not (request.ref or request.type)
    while not scope.done:
        with views.open() as view:
            reply = api.ScoreNotesResponse(revision=view.revision)
            ids = scope.next_ids(view, _SCORED_AT_ONCE)
            for id, parsed in zip(ids, view.parsed(view.source(scope.source), ids), strict=True):
                if not (everything and snake(parsed.type) == SCHEMA_TYPE):
                    note = view.note(id, content=True)
                    found = score(scope.pack, parsed, note.content, to_ms(note.update_time), now)
                    found.path, found.type = note.path, note.type
                    reply.scores.append(found)
        yield reply
