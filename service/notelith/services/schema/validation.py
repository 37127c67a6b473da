"""Validating notes against their schemas, on request and after a write."""

from collections.abc import Iterator, Mapping, Sequence

from notelith.core.errors import NotelithError, Reason
from notelith.engine.view import View
from notelith.lookup.source_packs import active_pack
from notelith.schema.catalog import Catalog
from notelith.schema.pack import SCHEMA_TYPE, Pack
from notelith.schema.picoschema import Mode
from notelith.store.tables import Source
from notelith.v1 import schema_service_pb2 as api
from notelith.v1.finding_pb2 import SEVERITY_ERROR, Finding

MODES: dict[int, Mode] = {
    api.SCHEMA_MODE_OFF: Mode.OFF,
    api.SCHEMA_MODE_WARN: Mode.WARN,
    api.SCHEMA_MODE_STRICT: Mode.STRICT,
}
# Notes are parsed this many at a time, which bounds the memory that it takes.
NOTES_AT_ONCE = 500
_SIFTED_AT_ONCE = 20_000
# Validating a statement can cost as much as reading this many records.
_READS_PER_STATEMENT = 40

# Cache keys depend only on content, so they stay valid across stores and rolled-back changes.
_catalogs: dict[tuple[object, ...], Catalog] = {}
_MAX_CATALOGS = 256


def catalog_of(view: View, source: Source, pack: Pack | None = None) -> Catalog:
    """The source's schemas under its active pack, or under `pack`."""
    # A schema note governs every lane, whichever it is in.
    view = view.whole()
    pack = pack or active_pack(view, source.name)
    notes = view.graph.fingerprint(source.name, SCHEMA_TYPE)
    key = source.name, pack.identity, source.schema_mode, notes
    if found := _catalogs.get(key):
        return found
    ids = view.ids(source.name, [SCHEMA_TYPE]) if notes else []
    schemas = zip((view.note(id).path for id in ids), view.parsed(source, ids), strict=True)
    if len(_catalogs) >= _MAX_CATALOGS:
        _catalogs.clear()
    mode = MODES.get(source.schema_mode, Mode.WARN)
    return _catalogs.setdefault(key, Catalog(source.name, pack, mode, schemas))


def check(view: View, source: Source, catalog: Catalog, ids: Sequence[int]) -> Iterator[Finding]:
    """Validate these notes of `source` against a catalog, and yield the findings."""
    return check_by_type(view, source, catalog, group_by_type(view, catalog, ids))


def group_by_type(view: View, catalog: Catalog, ids: Sequence[int]) -> dict[str, list[int]]:
    """Group notes by their types as written. One with a list of types is in the group of each."""
    groups = view.graph.types_of(ids)
    if not (listed := dict(view.graph.listed_types(ids))):
        return groups
    found: dict[str, list[int]] = {}
    for type, typed in groups.items():
        for id in typed:
            for each in catalog.types_of(type, listed.get(id, ())):
                found.setdefault(each, []).append(id)
    return found


def check_by_type(
    view: View, source: Source, catalog: Catalog, by_type: Mapping[str, list[int]]
) -> Iterator[Finding]:
    """Validate notes grouped by type. The kernel first filters out those that plainly pass."""
    graph, rules, suspects = view.graph, view.rules(source), list[int]()
    for type, typed in by_type.items():
        if sieve := catalog.sieve(type):
            for at in range(0, len(typed), _SIFTED_AT_ONCE):
                suspects += graph.sift(rules, sieve, typed[at : at + _SIFTED_AT_ONCE])
        else:
            suspects += typed
    suspects = sorted(set(suspects))
    for at in range(0, len(suspects), NOTES_AT_ONCE):
        some = suspects[at : at + NOTES_AT_ONCE]
        for id, parsed in zip(some, view.parsed(source, some), strict=True):
            statements = len(parsed.frontmatter) + len(parsed.observations) + len(parsed.relations)
            graph.spend(_READS_PER_STATEMENT * (1 + statements))
            note = view.note(id, content=True)
            yield from catalog.check(note.path, parsed, note.content)


def findings_of(view: View, source: Source, ids: Sequence[int]) -> list[Finding]:
    """Validate these notes of `source` under its active pack, and return the findings."""
    return list(check(view, source, catalog_of(view, source), ids)) if ids else []


def judge(view: View, ids: Sequence[int]) -> list[Finding]:
    """Validate written notes, and return the findings. Raises `SCHEMA_VIOLATION` on an error.

    The notes may be in any sources, and deleted ones are skipped.
    """
    by_source: dict[str, list[int]] = {}
    for id in ids:
        if name := view.graph.source_of(id):
            by_source.setdefault(name, []).append(id)
    findings = []
    for name, own in by_source.items():
        findings += findings_of(view, view.snapshot.source(name) or view.source(name), own)
    if errors := [finding for finding in findings if finding.severity == SEVERITY_ERROR]:
        first = errors[0]
        place = f"{first.path}:{first.line}" if first.line else first.path
        more = f" (and {len(errors) - 1:,} more)" if len(errors) > 1 else ""
        message = f"{place}: {first.message}{more}"
        raise NotelithError(Reason.SCHEMA_VIOLATION, message, errors, path=first.path)
    return findings
