"""Every command, with the function that defines it.

A definition takes the command's `Parser`, adds its arguments, and names its handler with
`parser.runs(handler)`, or adds subcommands with `parser.command(name, summary, handler)`. Only the
module of the command that is run gets imported.
"""

# name: (module:function, summary)
COMMANDS = {
    "init": ("schema_detect:define_init", "import a folder, and give it a pack that fits"),
    "import": ("importing:define_import", "store a folder of notes, or one file"),
    "sync": ("syncing:define_sync", "make a source match a folder, once or for as long as it runs"),
    "export": ("exporting:define_export", "write a source's notes to a folder, byte for byte"),
    "parse": ("parsing:define_parse", "show what files say, without a store"),
    "get": ("reading:define_get", "print a note, or the part of it that REF names"),
    "write": ("writing:define_write", "create or replace a note"),
    "edit": ("editing:define_edit", "change parts of a note and keep every other byte"),
    "move": ("writing:define_move", "move or retitle a note, or move a folder, keeping links"),
    "delete": ("writing:define_delete", "delete a note, and list the links that this breaks"),
    "traverse": ("graph:define_traverse", "walk the graph from a note"),
    "path": ("graph:define_path", "find a shortest path between two notes"),
    "query": ("listing:define_query", "list notes by type, tag, category, folder, value or time"),
    "search": ("searching:define_search", "find the notes that best fit words or a question"),
    "index": ("searching:define_index", "update the search indexes, and set up hybrid search"),
    "context": ("context:define_context", "gather notes for a prompt, within a token budget"),
    "experts": ("context:define_experts", "rank who knows about a topic, and show why"),
    "query-log": ("context_log:define_query_log", "show the query log's state, or change it"),
    "replay": ("context_log:define_replay", "run the logged queries again, and list what changed"),
    "ingest": ("ingesting:define_ingest", "store events, and derive facts and relations from them"),
    "facts": ("facts:define_facts", "list what holds of a subject, at any valid and known time"),
    "explain": ("facts:define_explain", "walk a fact, an entity or an event back to its words"),
    "forget": ("facts:define_forget", "erase an event or a subject, with what came from it"),
    "recall": ("agent:define_recall", "give the current facts and memory notes for a question"),
    "observe": ("agent:define_observe", "store what was said, and remember what is meant to last"),
    "remember": ("agent:define_remember", "enrich, check and store one memory note"),
    "evolve": ("agent:define_evolve", "propose, or make, cautious changes to memory notes"),
    "memory": ("memory:define_memory", "amend facts, derive again, summarise, import and export"),
    "links": ("listing:define_links", "list the links that fit no note, or several"),
    "orphans": ("listing:define_orphans", "list the notes that no link joins to another"),
    "validate": ("schema_validate:define_validate", "check notes against their schemas"),
    "schema": ("schema:define_schema", "find, choose, inspect, edit and share packs and schemas"),
    "doctor": (
        "schema_doctor:define_doctor",
        "check the packs, the links, the indexes and the store",
    ),
    "history": ("history:define_history", "list a note's versions"),
    "diff": ("history:define_diff", "compare two versions of a note"),
    "restore": ("history:define_restore", "bring back a past version or a deleted note"),
    "undo": ("history:define_undo", "reverse one revision"),
    "purge": ("history:define_purge", "erase a note and all its versions for good"),
    "activity": ("changes:define_activity", "list recent changes"),
    "watch": ("changes:define_watch", "print changes as they are committed"),
    "retention": ("store:define_retention", "show or set how much history is kept"),
    "source": ("sources:define_source", "create, list, set up and remove sources"),
    "status": ("store:define_status", "show the store's place, revision and size"),
    "check": ("store:define_check", "prove that everything derived equals a rebuild"),
    "serve": ("serving:define_serve", "serve the store over gRPC"),
}
