"""Every RPC, with the handler that answers it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from google.protobuf.message import Message

from notelith import _native
from notelith.engine import (
    batches,
    changelog,
    edits,
    exports,
    history,
    imports,
    moves,
    queries,
    reads,
    retention,
    reversals,
    schema_packs,
    schema_scans,
    schema_switch,
    schema_types,
    sources,
    upkeep,
    walks,
    writes,
)
from notelith.engine.change import Drafts
from notelith.engine.view import Views
from notelith.v1 import graph_service_pb2 as graph
from notelith.v1 import history_service_pb2 as past
from notelith.v1 import note_service_pb2 as notes
from notelith.v1 import schema_service_pb2 as schemas
from notelith.v1 import store_service_pb2 as store


class Kind(Enum):
    # handler(View, request) -> reply, or its bytes. It usually ends within a call's budget.
    SHORT_READ = auto()
    # The same, but it is not worth trying within a budget.
    LONG_READ = auto()
    # handler(Change, request) -> reply. The engine sets the reply's `revision`, and honours the
    # request's `request_id` and `validate_only` if it has them.
    WRITE = auto()
    # handler(Views, request) -> replies
    STREAM = auto()


Prepare = Callable[[Views, Any, Drafts], Any]


@dataclass(frozen=True, slots=True)
class Method:
    kind: Kind
    decode: Callable[[bytes], Any]
    handler: Callable[[Any, Any], Any]
    # Runs before a write takes the lock, and returns what the handler gets as its request.
    prepare: Prepare | None = None


METHODS: dict[str, Method] = {
    "ImportNotes": Method(Kind.WRITE, _native.Batch, imports.import_notes, imports.prepare)
}


def _add(
    kind: Kind, request: type[Message], handler: Callable[..., Any], prepare: Prepare | None = None
) -> None:
    name = request.__name__.removesuffix("Request")
    METHODS[name] = Method(kind, request.FromString, handler, prepare)


_add(Kind.WRITE, notes.WriteNoteRequest, writes.write_note, writes.prepare)
_add(Kind.WRITE, notes.EditNoteRequest, edits.edit_note)
_add(Kind.WRITE, notes.MoveNoteRequest, moves.move_note)
_add(Kind.WRITE, notes.MoveFolderRequest, moves.move_folder)
_add(Kind.WRITE, notes.DeleteNoteRequest, writes.delete_note)
_add(Kind.WRITE, notes.BatchWriteRequest, batches.batch_write, batches.prepare)
_add(Kind.SHORT_READ, notes.GetNoteRequest, reads.get_note)
_add(Kind.SHORT_READ, notes.ParseNoteRequest, reads.parse_note)
_add(Kind.STREAM, notes.ExportNotesRequest, exports.export_notes)

_add(Kind.SHORT_READ, graph.TraverseRequest, walks.traverse)
_add(Kind.SHORT_READ, graph.FindPathRequest, walks.find_path)
_add(Kind.SHORT_READ, graph.QueryNotesRequest, queries.query_notes)
_add(Kind.SHORT_READ, graph.ListUnresolvedLinksRequest, queries.list_unresolved_links)
_add(Kind.SHORT_READ, graph.ListOrphansRequest, queries.list_orphans)

_add(Kind.SHORT_READ, past.ListVersionsRequest, history.list_versions)
_add(Kind.LONG_READ, past.DiffVersionsRequest, history.diff_versions)
_add(Kind.WRITE, past.RestoreNoteRequest, reversals.restore_note)
_add(Kind.WRITE, past.UndoRevisionRequest, reversals.undo_revision)
_add(Kind.WRITE, past.PurgeNoteRequest, reversals.purge_note)
_add(Kind.SHORT_READ, past.ListChangesRequest, changelog.list_changes)
_add(Kind.STREAM, past.WatchRequest, changelog.watch)

_add(Kind.STREAM, schemas.ValidateNotesRequest, schema_scans.validate_notes)
_add(Kind.STREAM, schemas.ScoreNotesRequest, schema_scans.score_notes)
_add(Kind.WRITE, schemas.UsePackRequest, schema_switch.use_pack)
_add(Kind.WRITE, schemas.UpdateSchemaModeRequest, schema_switch.update_schema_mode)
_add(Kind.SHORT_READ, schemas.GetActivePackRequest, schema_packs.get_active_pack)
_add(Kind.SHORT_READ, schemas.ListPacksRequest, schema_packs.list_packs)
_add(Kind.SHORT_READ, schemas.ListPackHistoryRequest, schema_packs.list_pack_history)
_add(Kind.LONG_READ, schemas.GetPackRequest, schema_packs.get_pack)
_add(Kind.LONG_READ, schemas.LintPackRequest, schema_packs.lint_pack)
_add(Kind.LONG_READ, schemas.InferSchemaRequest, schema_types.infer_schema)
_add(Kind.LONG_READ, schemas.DiffSchemaRequest, schema_types.diff_schema)
_add(Kind.LONG_READ, schemas.ExportSchemaRequest, schema_types.export_schema)
_add(Kind.LONG_READ, schemas.AuditTypesRequest, schema_types.audit_types)

_add(Kind.SHORT_READ, store.GetStatusRequest, upkeep.get_status)
_add(Kind.LONG_READ, store.CheckStoreRequest, upkeep.check_store)
_add(Kind.WRITE, store.UpdateRetentionRequest, retention.update_retention)
_add(Kind.WRITE, store.CreateSourceRequest, sources.create_source)
_add(Kind.WRITE, store.UpdateSourceRequest, sources.update_source)
_add(Kind.SHORT_READ, store.ListSourcesRequest, sources.list_sources)
_add(Kind.WRITE, store.DeleteSourceRequest, sources.delete_source)
