"""Every RPC, with the handler that answers it.

Handlers are named, not imported, so that a command loads only the code that it runs.
"""

import marshal
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from importlib import import_module
from typing import Any

from notelith import _native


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
    # handler(View, request, cursor) -> the next cursor, and replies. It is a stream whose `steps`
    # may each take long.
    SCAN = auto()
    # handler(request) -> a script, as `engine.scripts` describes. On a stream, for each request.
    SCRIPT = auto()


# By proto file and RPC: the kind, the handler, and for some writes `Method.prepare`.
_HANDLERS: dict[str, dict[str, tuple[Kind, str] | tuple[Kind, str, str]]] = {
    "note_service": {
        "WriteNote": (Kind.WRITE, "engine.writes.write_note", "engine.writes.prepare"),
        "EditNote": (Kind.WRITE, "engine.edits.edit_note"),
        "MoveNote": (Kind.WRITE, "engine.moves.move_note"),
        "MoveFolder": (Kind.WRITE, "engine.moves.move_folder"),
        "DeleteNote": (Kind.WRITE, "engine.writes.delete_note"),
        "BatchWrite": (Kind.WRITE, "engine.batches.batch_write", "engine.batches.prepare"),
        "ImportNotes": (Kind.WRITE, "engine.imports.import_notes", "engine.imports.prepare"),
        "GetNote": (Kind.SHORT_READ, "engine.reads.get_note"),
        "ParseNote": (Kind.SHORT_READ, "engine.reads.parse_note"),
        "ExportNotes": (Kind.STREAM, "engine.exports.export_notes"),
    },
    "graph_service": {
        "Traverse": (Kind.SHORT_READ, "engine.walks.traverse"),
        "FindPath": (Kind.SHORT_READ, "engine.walks.find_path"),
        "QueryNotes": (Kind.SHORT_READ, "engine.queries.query_notes"),
        "ListUnresolvedLinks": (Kind.SHORT_READ, "engine.queries.list_unresolved_links"),
        "ListOrphans": (Kind.SHORT_READ, "engine.queries.list_orphans"),
    },
    "search_service": {
        "Search": (Kind.SHORT_READ, "context.logged.search"),
        "ConfigureSearch": (Kind.WRITE, "search.handlers.configure_search"),
        "GetSearchStatus": (Kind.LONG_READ, "search.handlers.get_search_status"),
        "UpdateSearchIndex": (Kind.LONG_READ, "search.handlers.update_search_index"),
    },
    "context_service": {
        "BuildContext": (Kind.LONG_READ, "context.logged.build_context"),
        "FindExperts": (Kind.LONG_READ, "context.logged.find_experts"),
        "ConfigureQueryLog": (Kind.LONG_READ, "context.replaying.configure_query_log"),
        "ReplayQueries": (Kind.LONG_READ, "context.replaying.replay_queries"),
    },
    "memory_service": {
        "GetVocabulary": (Kind.SHORT_READ, "memory.vocabulary.get_vocabulary"),
        "Ingest": (Kind.SCRIPT, "memory.flows.ingest"),
        "IngestStream": (Kind.SCRIPT, "memory.flows.ingest_stream"),
        "DeriveEvents": (Kind.SCRIPT, "memory.flows.derive_events"),
        "ListFacts": (Kind.SHORT_READ, "memory.facts.list_facts"),
        "AmendFact": (Kind.WRITE, "memory.amending.amend_fact"),
        "Explain": (Kind.LONG_READ, "memory.explaining.explain"),
        "Consolidate": (Kind.WRITE, "memory.summaries.consolidate"),
        "Forget": (Kind.SCRIPT, "memory.flows.forget"),
    },
    "agent_service": {
        "Recall": (Kind.LONG_READ, "agent.recalling.recall"),
        "Observe": (Kind.SCRIPT, "agent.flows.observe"),
        "Remember": (Kind.SCRIPT, "agent.flows.remember"),
        "Evolve": (Kind.LONG_READ, "agent.evolving.evolve"),
        "ApplyProposals": (Kind.WRITE, "agent.applying.apply_proposals"),
        "ImportMemoryNotes": (Kind.WRITE, "agent.interchange.import_memory_notes"),
        "ListMemoryNotes": (Kind.LONG_READ, "agent.interchange.list_memory_notes"),
    },
    "history_service": {
        "ListVersions": (Kind.SHORT_READ, "engine.history.list_versions"),
        "DiffVersions": (Kind.LONG_READ, "engine.history.diff_versions"),
        "RestoreNote": (Kind.WRITE, "engine.reversals.restore_note"),
        "UndoRevision": (Kind.WRITE, "engine.reversals.undo_revision"),
        "PurgeNote": (Kind.WRITE, "engine.reversals.purge_note"),
        "ListChanges": (Kind.SHORT_READ, "engine.changelog.list_changes"),
        "Watch": (Kind.STREAM, "engine.changelog.watch"),
    },
    "schema_service": {
        "ValidateNotes": (Kind.SCAN, "engine.schema_scans.validate_notes"),
        "ScoreNotes": (Kind.SCAN, "engine.schema_scans.score_notes"),
        "UsePack": (Kind.WRITE, "engine.schema_switch.use_pack"),
        "UpdateSchemaMode": (Kind.WRITE, "engine.schema_switch.update_schema_mode"),
        "GetActivePack": (Kind.SHORT_READ, "engine.schema_packs.get_active_pack"),
        "ListPacks": (Kind.SHORT_READ, "engine.schema_packs.list_packs"),
        "ListPackHistory": (Kind.SHORT_READ, "engine.schema_packs.list_pack_history"),
        "GetPack": (Kind.LONG_READ, "engine.schema_packs.get_pack"),
        "LintPack": (Kind.LONG_READ, "tooling.fitting.lint_pack"),
        "InferSchema": (Kind.LONG_READ, "engine.schema_types.infer_schema"),
        "DiffSchema": (Kind.LONG_READ, "engine.schema_types.diff_schema"),
        "ExportSchema": (Kind.LONG_READ, "engine.schema_types.export_schema"),
        "AuditTypes": (Kind.LONG_READ, "tooling.auditing.audit_types"),
    },
    "pack_service": {
        "DetectTypes": (Kind.LONG_READ, "tooling.detecting.detect_types"),
        "SuggestTypes": (Kind.SCRIPT, "tooling.suggesting.suggest_types"),
        "GetTypeGraph": (Kind.LONG_READ, "tooling.type_graph.get_type_graph"),
        "ExplainType": (Kind.LONG_READ, "tooling.explaining.explain_type"),
        "DiffPacks": (Kind.LONG_READ, "tooling.diffing.diff_packs"),
        "EditPack": (Kind.WRITE, "tooling.authoring.edit_pack"),
        "DismissTypes": (Kind.WRITE, "tooling.auditing.dismiss_types"),
        "BundlePack": (Kind.LONG_READ, "tooling.distributing.bundle_pack"),
        "InstallPack": (Kind.WRITE, "tooling.distributing.install_pack"),
        "Diagnose": (Kind.LONG_READ, "tooling.diagnosing.diagnose"),
    },
    "folder_service": {
        "ListFolders": (Kind.SHORT_READ, "folders.service.list_folders"),
        "UpdateFolder": (Kind.WRITE, "folders.service.update_folder"),
    },
    "access_service": {
        "CreateToken": (Kind.WRITE, "engine.tokens.create_token"),
        "ListTokens": (Kind.SHORT_READ, "engine.tokens.list_tokens"),
        "RevokeToken": (Kind.WRITE, "engine.tokens.revoke_token"),
    },
    "store_service": {
        "GetStatus": (Kind.SHORT_READ, "engine.upkeep.get_status"),
        "CheckStore": (Kind.LONG_READ, "engine.checking.check_store"),
        "RepairStore": (Kind.LONG_READ, "maintenance.repair_store"),
        "CompactStore": (Kind.LONG_READ, "maintenance.compact_store"),
        "BackupStore": (Kind.STREAM, "engine.backups.backup_store"),
        "UpdateRetention": (Kind.WRITE, "engine.retention.update_retention"),
        "CreateSource": (Kind.WRITE, "engine.sources.create_source"),
        "UpdateSource": (Kind.WRITE, "engine.sources.update_source"),
        "ListSources": (Kind.SHORT_READ, "engine.sources.list_sources"),
        "DeleteSource": (Kind.WRITE, "engine.sources.delete_source"),
    },
}

# The steps that only scripts ask for. Each takes the request of the RPC that is named first, or
# else what an earlier step marshalled.
_STEPS: dict[str, tuple[str, Kind, str]] = {
    "DraftEvents": ("Ingest", Kind.SHORT_READ, "memory.arrivals.draft_events"),
    "StoreEvents": ("", Kind.WRITE, "memory.ingesting.store_events"),
    "StoreAnswers": ("Ingest", Kind.WRITE, "memory.rederiving.store_answers"),
    "ListUnasked": ("DeriveEvents", Kind.LONG_READ, "memory.rederiving.list_unasked"),
    "DeriveAgain": ("DeriveEvents", Kind.WRITE, "memory.rederiving.derive_again"),
    "Erase": ("Forget", Kind.WRITE, "memory.forgetting.erase"),
    "PrepareSuggestion": ("SuggestTypes", Kind.LONG_READ, "tooling.refining.prepare"),
    "JudgeSuggestion": ("", Kind.LONG_READ, "tooling.refining.judge"),
    "ListLasting": ("Observe", Kind.LONG_READ, "agent.observing.list_lasting"),
    "ReviewNote": ("Remember", Kind.LONG_READ, "agent.reviewing.review_note"),
    "StoreNote": ("Remember", Kind.WRITE, "agent.applying.store_note"),
}


def _load(name: str) -> Callable[..., Any]:
    module, _, attribute = name.rpartition(".")
    found: Callable[..., Any] = getattr(import_module(f"notelith.{module}"), attribute)
    return found


@dataclass
class Method:
    request_name: str
    kind: Kind
    handler_name: str
    prepare_name: str = ""

    @cached_property
    def decode(self) -> Callable[[bytes], Any]:
        if not self.request_name:
            return marshal.loads
        # A batch stays in Rust, which makes no Python object of its files.
        if self.request_name.endswith(".ImportNotesRequest"):
            return _native.Batch
        request: Any = _load(self.request_name)
        decode: Callable[[bytes], Any] = request.FromString
        return decode

    @cached_property
    def handler(self) -> Callable[..., Any]:
        return _load(self.handler_name)

    @cached_property
    def prepare(self) -> Callable[[Any, Any, Any], Any] | None:
        """prepare(Views, request, Drafts) runs before a write takes the lock, and returns what
        the handler gets as its request."""
        return _load(self.prepare_name) if self.prepare_name else None


RPCS = {
    name: Method(f"v1.{file}_pb2.{name}Request", *handling)
    for file, methods in _HANDLERS.items()
    for name, handling in methods.items()
}
METHODS = RPCS | {
    name: Method(rpc and RPCS[rpc].request_name, kind, handler)
    for name, (rpc, kind, handler) in _STEPS.items()
}
