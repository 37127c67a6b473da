"""Every RPC, with its handler, its kind, and the role that a token needs for it.

An RPC's name is its handler's in CamelCase, and its service is the handler's package. To add one,
declare it in `proto/`, write the function, and add a line here.
"""

from typing import TYPE_CHECKING

from notelith.core.lazy_imports import Reference
from notelith.engine.access import ADMIN, READ, WRITE, Need, Reach
from notelith.engine.methods import (
    long_read,
    read_batches,
    scan,
    script,
    short_read,
    step,
    stream,
    write,
)

if TYPE_CHECKING:
    import notelith.services.access
    import notelith.services.agent.evolution
    import notelith.services.agent.interchange
    import notelith.services.agent.recollection
    import notelith.services.agent.review
    import notelith.services.agent.storage
    import notelith.services.agent.turns
    import notelith.services.context.builder
    import notelith.services.context.experts
    import notelith.services.context.query_replay
    import notelith.services.folder
    import notelith.services.graph.exports
    import notelith.services.graph.queries
    import notelith.services.graph.walks
    import notelith.services.history.changelog
    import notelith.services.history.reversals
    import notelith.services.history.versions
    import notelith.services.memory.agenda
    import notelith.services.memory.amendments
    import notelith.services.memory.arrivals
    import notelith.services.memory.background
    import notelith.services.memory.erasure
    import notelith.services.memory.facts
    import notelith.services.memory.identity
    import notelith.services.memory.ingest
    import notelith.services.memory.provenance
    import notelith.services.memory.rederivation
    import notelith.services.memory.summaries
    import notelith.services.note.batches
    import notelith.services.note.dialects
    import notelith.services.note.edits
    import notelith.services.note.exports
    import notelith.services.note.imports
    import notelith.services.note.matches
    import notelith.services.note.merges
    import notelith.services.note.moves
    import notelith.services.note.reads
    import notelith.services.note.renames
    import notelith.services.note.writes
    import notelith.services.pack.archives
    import notelith.services.pack.detection
    import notelith.services.pack.doctor
    import notelith.services.pack.editor
    import notelith.services.pack.explanation
    import notelith.services.pack.migrations
    import notelith.services.pack.suggestions
    import notelith.services.pack.type_graph
    import notelith.services.query.statements
    import notelith.services.read.batches
    import notelith.services.schema.pack_choice
    import notelith.services.schema.pack_fit
    import notelith.services.schema.packs
    import notelith.services.schema.reports
    import notelith.services.schema.type_schemas
    import notelith.services.search.hits
    import notelith.services.search.indexes
    import notelith.services.store.checks
    import notelith.services.store.maintenance
    import notelith.services.store.sources
    import notelith.services.store.status
    from notelith import services
else:
    # A handler's module is imported at its first call, so a command loads only what it runs.
    services = Reference("notelith.services")

# Any token of that role will do, whatever its sources and lanes.
_READ = Need(READ, Reach.NOTES)
_WRITE = Need(WRITE, Reach.NOTES)
# The token needs every lane of a source: these RPCs show schema notes, or use indexes that do not
# record lanes.
_READ_SOURCE = Need(READ, Reach.SOURCE)
_WRITE_SOURCE = Need(WRITE, Reach.SOURCE)
_ADMIN_SOURCE = Need(ADMIN, Reach.SOURCE)
# The token needs every source and lane.
_ADMIN_STORE = Need(ADMIN, Reach.STORE)

_RPCS = [
    # NoteService
    write(services.note.writes.write_note, _WRITE, services.note.writes.prepare),
    write(services.note.edits.edit_note, _WRITE),
    write(services.note.moves.move_note, _WRITE),
    write(services.note.moves.move_folder, _WRITE),
    write(services.note.writes.delete_note, _WRITE),
    write(services.note.batches.batch_write, _WRITE, services.note.batches.prepare),
    write(services.note.renames.rename_in_notes, _WRITE),
    write(services.note.merges.merge_notes, _WRITE),
    script(services.note.matches.edit_notes, _WRITE),
    write(services.note.imports.import_notes, _WRITE, services.note.imports.prepare),
    write(services.note.imports.import_batch, _WRITE, services.note.imports.prepare),
    short_read(services.note.reads.get_note, _READ),
    short_read(services.note.reads.batch_get_notes, _READ),
    short_read(services.note.reads.parse_note, _READ),
    long_read(services.note.dialects.inspect_folder, _READ),
    stream(services.note.exports.export_notes, _READ),
    # GraphService
    short_read(services.graph.walks.traverse, _READ),
    short_read(services.graph.walks.find_path, _READ),
    short_read(services.graph.queries.query_notes, _READ),
    short_read(services.graph.queries.list_unresolved_links, _READ),
    short_read(services.graph.queries.list_orphans, _READ),
    scan(services.graph.exports.export_graph, _READ),
    # QueryService
    scan(services.query.statements.run_query, _READ),
    # ReadService
    read_batches(services.read.batches.read_stream, _READ),
    # SearchService
    short_read(services.search.hits.search, _READ),
    write(services.search.indexes.configure_search, _ADMIN_SOURCE),
    long_read(services.search.indexes.get_search_status, _READ_SOURCE),
    long_read(services.search.indexes.update_search_index, _ADMIN_SOURCE),
    # ContextService
    long_read(services.context.builder.build_context, _READ),
    long_read(services.context.experts.find_experts, _READ),
    long_read(services.context.query_replay.configure_query_log, _ADMIN_STORE),
    long_read(services.context.query_replay.replay_queries, _ADMIN_STORE),
    # MemoryService
    short_read(services.memory.facts.get_vocabulary, _READ),
    script(services.memory.ingest.ingest, _WRITE),
    script(services.memory.ingest.ingest_stream, _WRITE),
    script(services.memory.rederivation.derive_events, _WRITE_SOURCE),
    short_read(services.memory.facts.list_facts, _READ),
    write(services.memory.amendments.amend_fact, _WRITE),
    long_read(services.memory.provenance.explain, _READ),
    write(services.memory.summaries.consolidate, _WRITE),
    write(services.memory.identity.merge_entities, _WRITE_SOURCE),
    write(services.memory.identity.split_entity, _WRITE_SOURCE),
    long_read(services.memory.agenda.list_appointments, _READ),
    script(services.memory.erasure.forget, _ADMIN_SOURCE),
    # AgentService
    long_read(services.agent.recollection.recall, _READ),
    script(services.agent.turns.observe, _WRITE),
    script(services.agent.turns.remember, _WRITE),
    long_read(services.agent.evolution.evolve, _READ_SOURCE),
    write(services.agent.storage.apply_proposals, _WRITE_SOURCE),
    write(services.agent.interchange.import_memory_notes, _WRITE),
    long_read(services.agent.interchange.list_memory_notes, _READ),
    # HistoryService
    short_read(services.history.versions.list_versions, _READ),
    long_read(services.history.versions.diff_versions, _READ),
    write(services.history.reversals.restore_note, _WRITE),
    write(services.history.reversals.undo_revision, _WRITE),
    write(services.history.reversals.purge_note, _ADMIN_SOURCE),
    short_read(services.history.changelog.list_changes, _READ),
    stream(services.history.changelog.watch, _READ),
    # SchemaService
    scan(services.schema.reports.validate_notes, _READ),
    scan(services.schema.reports.score_notes, _READ),
    write(services.schema.pack_choice.use_pack, _ADMIN_SOURCE),
    write(services.schema.pack_choice.update_schema_mode, _ADMIN_SOURCE),
    short_read(services.schema.packs.get_active_pack, _READ),
    short_read(services.schema.packs.list_packs, _READ),
    short_read(services.schema.packs.list_pack_history, _READ_SOURCE),
    long_read(services.schema.packs.get_pack, _READ),
    long_read(services.schema.pack_fit.lint_pack, _READ_SOURCE),
    long_read(services.schema.type_schemas.infer_schema, _READ_SOURCE),
    long_read(services.schema.type_schemas.diff_schema, _READ_SOURCE),
    long_read(services.schema.type_schemas.export_schema, _READ_SOURCE),
    long_read(services.schema.reports.audit_types, _READ_SOURCE),
    # PackService
    long_read(services.pack.detection.detect_types, _READ_SOURCE),
    script(services.pack.suggestions.suggest_types, _WRITE_SOURCE),
    long_read(services.pack.type_graph.get_type_graph, _READ_SOURCE),
    long_read(services.pack.explanation.explain_type, _READ_SOURCE),
    long_read(services.pack.explanation.diff_packs, _READ_SOURCE),
    write(services.pack.editor.edit_pack, _ADMIN_STORE),
    write(services.pack.migrations.migrate_notes, _WRITE_SOURCE),
    write(services.pack.editor.dismiss_types, _ADMIN_SOURCE),
    long_read(services.pack.archives.bundle_pack, _READ_SOURCE),
    write(services.pack.archives.install_pack, _ADMIN_STORE),
    long_read(services.pack.doctor.diagnose, _ADMIN_STORE),
    # FolderService
    short_read(services.folder.list_folders, _READ_SOURCE),
    write(services.folder.update_folder, _WRITE_SOURCE),
    # AccessService
    write(services.access.create_token, _ADMIN_STORE),
    short_read(services.access.list_tokens, _ADMIN_STORE),
    write(services.access.revoke_token, _ADMIN_STORE),
    short_read(services.access.get_caller, _READ),
    # StoreService
    short_read(services.store.status.get_status, _READ),
    long_read(services.store.checks.check_store, _ADMIN_STORE),
    long_read(services.store.maintenance.repair_store, _ADMIN_STORE),
    long_read(services.store.maintenance.compact_store, _ADMIN_STORE),
    stream(services.store.maintenance.backup_store, _ADMIN_STORE),
    write(services.store.status.update_retention, _ADMIN_STORE),
    write(services.store.sources.create_source, _ADMIN_SOURCE),
    write(services.store.sources.update_source, _ADMIN_SOURCE),
    short_read(services.store.sources.list_sources, _READ),
    write(services.store.sources.delete_source, _ADMIN_SOURCE),
]

# The handlers that only scripts call. Each takes the request of an RPC, or else what an earlier
# step pickled.
_STEPS = [
    step(long_read(services.note.matches.find_matches), request_of="EditNotes"),
    step(write(services.note.matches.edit_matches)),
    step(short_read(services.memory.arrivals.draft_events), request_of="Ingest"),
    step(write(services.memory.ingest.store_events)),
    step(write(services.memory.rederivation.store_answers), request_of="Ingest"),
    step(long_read(services.memory.rederivation.list_unasked), request_of="DeriveEvents"),
    step(long_read(services.memory.background.describe_background), request_of="DeriveEvents"),
    step(write(services.memory.rederivation.derive_again), request_of="DeriveEvents"),
    step(write(services.memory.erasure.erase), request_of="Forget"),
    step(long_read(services.pack.suggestions.prepare_suggestion), request_of="SuggestTypes"),
    step(long_read(services.pack.suggestions.judge_suggestion)),
    step(long_read(services.agent.turns.list_lasting), request_of="Observe"),
    step(long_read(services.agent.review.review_note), request_of="Remember"),
    step(write(services.agent.storage.store_note), request_of="Remember"),
]

RPCS = {method.name: method for method in _RPCS}
METHODS = RPCS | {method.name: method for method in _STEPS}
# No token may use a method that is missing here.
NEEDS = {method.name: method.need for method in _RPCS if method.need}
# The RPCs that a read stream carries.
SMALL_READS = (
    "GetNote",
    "Traverse",
    "FindPath",
    "QueryNotes",
    "ListFacts",
    "ListVersions",
    "Search",
)
