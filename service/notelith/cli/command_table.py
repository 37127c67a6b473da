"""Every command, in the groups that the help shows, with the function that defines it.

A definition takes the command's `Parser`, adds its arguments, and names its handler with
`parser.runs(handler)`, or adds subcommands with `parser.command(name, summary, handler)`.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from notelith.cli.parser import Parser
from notelith.core.lazy_imports import Reference

if TYPE_CHECKING:
    import notelith.cli.commands.admin.backups
    import notelith.cli.commands.admin.cluster
    import notelith.cli.commands.admin.completion
    import notelith.cli.commands.admin.maintenance
    import notelith.cli.commands.admin.query_log
    import notelith.cli.commands.admin.sources
    import notelith.cli.commands.admin.tokens
    import notelith.cli.commands.find.context
    import notelith.cli.commands.find.lists
    import notelith.cli.commands.find.search
    import notelith.cli.commands.find.shell
    import notelith.cli.commands.find.walks
    import notelith.cli.commands.history.changes
    import notelith.cli.commands.history.versions
    import notelith.cli.commands.interchange.formats
    import notelith.cli.commands.memory
    import notelith.cli.commands.memory.agenda
    import notelith.cli.commands.memory.agent
    import notelith.cli.commands.memory.facts
    import notelith.cli.commands.memory.ingest
    import notelith.cli.commands.notes.edit
    import notelith.cli.commands.notes.export
    import notelith.cli.commands.notes.reads
    import notelith.cli.commands.notes.rewrites
    import notelith.cli.commands.notes.writes
    import notelith.cli.commands.schema
    import notelith.cli.commands.schema.notes
    import notelith.cli.commands.start.explore
    import notelith.cli.commands.start.init
    import notelith.cli.commands.start.mcp
    import notelith.cli.commands.start.serve
    import notelith.cli.commands.start.status
    import notelith.cli.commands.start.sync
    from notelith.cli import commands
else:
    # Only the module of the command that is run gets imported.
    commands = Reference("notelith.cli.commands")


class Command(NamedTuple):
    """A command's definition, and its line in the help."""

    define: Callable[[Parser], None]
    summary: str


GROUPS = {
    "Get started": {
        "init": Command(
            commands.start.init.define_init, "import a folder, and give it a pack that fits"
        ),
        "import": Command(
            commands.interchange.formats.define_import,
            "store notes, a graph, or another tool's export",
        ),
        "sync": Command(
            commands.start.sync.define_sync,
            "make a source match a folder, once or for as long as it runs",
        ),
        "explore": Command(
            commands.start.explore.define_explore, "see, query and edit the graph in a browser"
        ),
        "status": Command(
            commands.start.status.define_status, "show the store's place, size and folders"
        ),
        "doctor": Command(
            commands.start.status.define_doctor,
            "check the folders, packs, links, indexes and the store",
        ),
        "mcp": Command(commands.start.mcp.define_mcp, "offer the store to agents as MCP tools"),
        "serve": Command(commands.start.serve.define_serve, "serve the store by gRPC and HTTP"),
    },
    "Find and explore": {
        "search": Command(
            commands.find.search.define_search, "find the notes that best fit words or a question"
        ),
        "query": Command(
            commands.find.lists.define_query,
            "run a statement, or list notes by type, tag, value or time",
        ),
        "shell": Command(
            commands.find.shell.define_shell, "type statements, with history and completion"
        ),
        "traverse": Command(commands.find.walks.define_traverse, "walk the graph from a note"),
        "path": Command(commands.find.walks.define_path, "find a shortest path between two notes"),
        "links": Command(
            commands.find.links.define_links, "list the links that fit no note, or several"
        ),
        "orphans": Command(
            commands.find.lists.define_orphans, "list the notes that no link joins to another"
        ),
        "context": Command(
            commands.find.context.define_context, "gather notes for a prompt, within a token budget"
        ),
        "experts": Command(
            commands.find.context.define_experts, "rank who knows about a topic, and show why"
        ),
        "index": Command(
            commands.find.search.define_index, "update the search indexes, and set up hybrid search"
        ),
    },
    "Read and change notes": {
        "get": Command(
            commands.notes.reads.define_get, "print a note, or the part of it that REF names"
        ),
        "write": Command(commands.notes.writes.define_write, "create or replace a note"),
        "edit": Command(
            commands.notes.edit.define_edit, "change parts of a note and keep every other byte"
        ),
        "move": Command(
            commands.notes.writes.define_move,
            "move or retitle a note, or move a folder, keeping links",
        ),
        "rename": Command(
            commands.notes.rewrites.define_rename, "rename a tag, field, verb or type in all notes"
        ),
        "merge": Command(
            commands.notes.rewrites.define_merge,
            "make two notes one, keeping text, links and names",
        ),
        "delete": Command(
            commands.notes.writes.define_delete,
            "delete a note, and list the links that this breaks",
        ),
        "parse": Command(commands.notes.reads.define_parse, "show what files say, without a store"),
        "export": Command(
            commands.notes.export.define_export, "write the notes byte for byte, or their graph"
        ),
    },
    "History": {
        "history": Command(commands.history.versions.define_history, "list a note's versions"),
        "diff": Command(commands.history.versions.define_diff, "compare two versions of a note"),
        "restore": Command(
            commands.history.versions.define_restore,
            "bring back a version, a deleted note, or a backup",
        ),
        "undo": Command(commands.history.versions.define_undo, "reverse one revision"),
        "purge": Command(
            commands.history.versions.define_purge, "erase a note and all its versions for good"
        ),
        "activity": Command(commands.history.changes.define_activity, "list recent changes"),
        "watch": Command(
            commands.history.changes.define_watch, "print changes as they are committed"
        ),
        "retention": Command(
            commands.history.changes.define_retention, "show or set how much history is kept"
        ),
    },
    "Schemas and packs": {
        "validate": Command(
            commands.schema.notes.define_validate, "check notes against their schemas"
        ),
        "schema": Command(
            commands.schema.define_schema, "find, choose, inspect, edit and share packs and schemas"
        ),
    },
    "Memory for agents": {
        "observe": Command(
            commands.memory.agent.define_observe,
            "store what was said, and remember what is meant to last",
        ),
        "recall": Command(
            commands.memory.agent.define_recall,
            "give the facts, memory notes and passages for a question",
        ),
        "remember": Command(
            commands.memory.agent.define_remember, "enrich, check and store one memory note"
        ),
        "evolve": Command(
            commands.memory.agent.define_evolve,
            "propose, or make, cautious changes to memory notes",
        ),
        "ingest": Command(
            commands.memory.ingest.define_ingest,
            "store events, and derive facts and relations from them",
        ),
        "facts": Command(
            commands.memory.facts.define_facts,
            "list what holds of a subject, at any valid and known time",
        ),
        "agenda": Command(
            commands.memory.agenda.define_agenda, "list what ingested calendars have in a period"
        ),
        "explain": Command(
            commands.memory.facts.define_explain,
            "walk a fact, an entity or an event back to its words",
        ),
        "forget": Command(
            commands.memory.facts.define_forget,
            "erase an event or a subject, with what came from it",
        ),
        "memory": Command(
            commands.memory.define_memory,
            "amend facts, merge entities, derive again, import and export",
        ),
    },
    "Look after a store": {
        "source": Command(
            commands.admin.sources.define_source, "create, list, set up and remove sources"
        ),
        "token": Command(
            commands.admin.tokens.define_token,
            "create, list and revoke the tokens that callers show",
        ),
        "check": Command(
            commands.admin.maintenance.define_check,
            "prove that everything derived equals a rebuild",
        ),
        "backup": Command(
            commands.admin.backups.define_backup,
            "write the whole store, with its history, to one file",
        ),
        "compact": Command(
            commands.admin.maintenance.define_compact,
            "shrink the store, and erase what purges left in it",
        ),
        "cluster": Command(
            commands.admin.cluster.define_cluster, "move a store into a cluster's log, or out of it"
        ),
        "query-log": Command(
            commands.admin.query_log.define_query_log, "show the query log's state, or change it"
        ),
        "replay": Command(
            commands.admin.query_log.define_replay,
            "run the logged queries again, and list what changed",
        ),
        "completion": Command(
            commands.admin.completion.define_completion,
            "print a script that completes these commands",
        ),
    },
}
COMMANDS = {name: command for group in GROUPS.values() for name, command in group.items()}
