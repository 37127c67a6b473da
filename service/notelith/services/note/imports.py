"""One batch of an import."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace

from notelith import _native
from notelith.core import limits
from notelith.core.errors import NotelithError, Reason
from notelith.core.times import now_ms
from notelith.engine.change import Change, Drafts
from notelith.engine.view import Views
from notelith.lookup.source_packs import apply_active_pack, with_active_pack
from notelith.schema.catalog import Catalog
from notelith.services.note.dialects import with_marks
from notelith.services.schema.validation import catalog_of, check_by_type, group_by_type
from notelith.store.tables import Folder, Source
from notelith.v1.finding_pb2 import Finding
from notelith.v1.note_pb2 import Dialect
from notelith.v1.note_service_pb2 import FailedFile, ImportNotesResponse

# How many import revisions are remembered. Notes of older ones are protected as if they had files.
_KEPT_IMPORTS = 1_000


@dataclass(slots=True)
class Drafted:
    """A parsed import batch, with the rules and the schemas that it was parsed under."""

    batch: _native.Batch
    rules: _native.Rules
    # None if a schema note cannot be read. The batch may be what mends it.
    catalog: Catalog | None = None

    def parse(self, time: int) -> None:
        """Parse the files, with this write time for those that give none."""
        self.batch.draft(self.rules, time, self.catalog.sieves if self.catalog else None)


class _Refused(Exception):
    """Undoes a strict batch, so that it can be stored again without the files at fault."""


def prepare(views: Views, batch: _native.Batch, _: Drafts) -> Drafted:
    """Check the batch's size, and parse its files before the write lock is taken."""
    limits.check("import_batch_files", len(batch), "the number of files in the batch")
    with views.open() as view:
        source = with_marks(view, with_active_pack(view, batch.source), batch)
        drafted = Drafted(batch, view.rules(source))
        with suppress(NotelithError):
            drafted.catalog = catalog_of(view, source)
    drafted.parse(now_ms())
    return drafted


def import_notes(change: Change, drafted: Drafted) -> ImportNotesResponse:
    """Store a batch of files as one revision, reporting those that fail."""
    batch = drafted.batch
    before = apply_active_pack(change, batch.source)
    change.set_source(source := with_marks(change, before, batch))
    if (rules := change.rules(source)) is not drafted.rules:
        drafted.rules = rules
        drafted.parse(change.time)
    folder = change.snapshot.folder(source.name) if batch.folder else None
    is_foreign = folder is not None and folder.path != batch.folder
    # A write may be run again on a newer state, so both are always set.
    batch.protect(_with_files(change, source, folder, batch) if folder and is_foreign else set())
    batch.revive(_returning(change, source, batch) if folder and not is_foreign else {})
    reply = (_store_strictly if batch.strict else _store)(change, source, drafted)
    if source.dialect != before.dialect:
        reply.new_dialect = Dialect.ValueType(source.dialect)
    if source.folder_dialect != before.folder_dialect:
        reply.suggested_dialect = Dialect.ValueType(source.folder_dialect)
    if folder and is_foreign:
        reply.source_folder = folder.path if change.call.has_all_lanes else ""
        if reply.created or reply.updated:
            imports = (*folder.imports[1 - _KEPT_IMPORTS :], change.revision)
            change.set_folder(source.name, replace(folder, imports=imports))
    return reply


def import_batch(change: Change, drafted: Drafted) -> ImportNotesResponse:
    """Store a batch that came in a call of its own."""
    return import_notes(change, drafted)


def _with_files(change: Change, source: Source, folder: Folder, batch: _native.Batch) -> set[str]:
    """The batch's paths whose notes have a file in the source's folder, or may have."""
    new, imports, found = set(folder.new), set(folder.imports), set()
    for path in batch.paths():
        if (id := change.graph.id_at(source.name, path)) and (now := change.snapshot.version(id)):
            is_unwritten = now.revision in imports or (
                id in new and now.revision <= folder.revision
            )
            found.update([] if is_unwritten else [path])
    return found


def _returning(change: Change, source: Source, batch: _native.Batch) -> dict[str, int]:
    """For each of the batch's paths, the note that was last deleted there, if any."""
    snapshot, found = change.snapshot, {}
    for path in batch.paths() if snapshot.raw.count("former_names") else ():
        latest = filter(None, map(snapshot.version, snapshot.formerly_named(source.name, path)))
        ended = [v for v in latest if v.deleted and (v.source, v.path) == (source.name, path)]
        if ended:
            found[path] = max(ended, key=lambda version: version.revision).id
    return found


def _store(
    change: Change, source: Source, drafted: Drafted, leave_out: tuple[str, ...] = ()
) -> ImportNotesResponse:
    stored = change.store_batch(drafted.batch, leave_out)
    reply = ImportNotesResponse.FromString(stored.reply)
    if reply.created or reply.updated:
        catalog = catalog_of(change, source)
        # The batch was sifted as it was parsed, which holds unless the schemas have changed since.
        is_sifted = catalog is drafted.catalog
        by_type = group_by_type(change, catalog, stored.suspects if is_sifted else stored.ids)
        reply.findings.extend(check_by_type(change, source, catalog, by_type))
        counts = Counter(stored.valid_types if is_sifted else ())
        counts.update({type: len(typed) for type, typed in by_type.items()})
        for type, count in counts.items():
            name = _native.snake(type)
            if not catalog.knows(type) and name not in source.dismissed_types:
                reply.unknown_types[name] += count
    return reply


def _store_strictly(change: Change, source: Source, drafted: Drafted) -> ImportNotesResponse:
    """Store a batch, retrying without the files that have findings.

    Notes are validated together, since the batch may hold a note's schema or link targets.
    """
    refused: dict[str, list[Finding]] = {}
    while True:
        try:
            with change.attempt():
                reply = _store(change, source, drafted, tuple(refused))
                before = len(refused)
                for finding in reply.findings:
                    refused.setdefault(finding.path, []).append(finding)
                if len(refused) > before:
                    raise _Refused
        except _Refused:
            continue
        for path, findings in refused.items():
            reason = "; ".join(finding.message for finding in findings[:3])
            error_reason = Reason.SCHEMA_VIOLATION.name
            reply.failed.append(FailedFile(path=path, reason=reason, error_reason=error_reason))
            reply.findings.extend(findings)
        return reply
