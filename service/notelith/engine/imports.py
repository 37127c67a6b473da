"""One batch of an import."""

from dataclasses import dataclass

from notelith import _native
from notelith.engine.change import Change, Drafts
from notelith.engine.packs import apply_active_pack, with_active_pack
from notelith.engine.validation import catalog_of, check_by_type
from notelith.engine.view import Views
from notelith.model import limits
from notelith.model.errors import Reason
from notelith.model.times import now_ms
from notelith.store.tables import Source
from notelith.v1.finding_pb2 import Finding
from notelith.v1.note_service_pb2 import FailedFile, ImportNotesResponse


@dataclass(slots=True)
class Drafted:
    batch: _native.Batch
    rules: _native.Rules


class _Refused(Exception):
    """Undoes a strict batch, so that it can be stored again without the files at fault."""


def prepare(views: Views, batch: _native.Batch, _: Drafts) -> Drafted:
    limits.check("import_batch_files", len(batch), "the number of files in the batch")
    with views.open() as view:
        rules = view.rules(with_active_pack(view, batch.source))
    batch.draft(rules, now_ms())
    return Drafted(batch, rules)


def import_notes(change: Change, drafted: Drafted) -> ImportNotesResponse:
    batch = drafted.batch
    source = apply_active_pack(change, batch.source)
    if (rules := change.rules(source)) is not drafted.rules:
        batch.draft(rules, change.time)
        drafted.rules = rules
    return _store_strictly(change, source, batch) if batch.strict else _store(change, source, batch)


def _store(
    change: Change, source: Source, batch: _native.Batch, leave_out: tuple[str, ...] = ()
) -> ImportNotesResponse:
    serialised, ids = change.store_batch(batch, leave_out)
    reply = ImportNotesResponse.FromString(serialised)
    if ids:
        catalog, by_type = catalog_of(change, source), change.graph.types_of(ids)
        reply.findings.extend(check_by_type(change, source, catalog, by_type))
        for type, typed in by_type.items():
            if (
                not catalog.knows(type)
                and (name := _native.snake(type)) not in source.dismissed_types
            ):
                reply.unknown_types[name] += len(typed)
    return reply


def _store_strictly(change: Change, source: Source, batch: _native.Batch) -> ImportNotesResponse:
    """A note is judged among the others of its batch, which may hold its schema or its targets."""
    refused: dict[str, list[Finding]] = {}
    while True:
        try:
            with change.attempt():
                reply = _store(change, source, batch, tuple(refused))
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
