write_read_and_delete:
  steps:
    - call: NoteService/WriteNote
      request: {path: Ada.md, content: "---\ntype: person\n---\n- [born] 1815\n"}
      ok: {kind: CHANGE_KIND_CREATED, note: {source: $source, title: Ada, type: person}}
      name: written
    - call: NoteService/GetNote
      request: {ref: Ada}
      ok:
        note: {etag: $written.note.etag, content: "---\ntype: person\n---\n- [born] 1815\n"}
        parsed: {observations: [{category: born}]}
    - call: NoteService/DeleteNote
      request: {ref: Ada, etag: $written.note.etag}
    - stored: $source
      ok: {files: []}

bytes_that_are_not_utf8:
  steps:
    - call: NoteService/WriteNote
      request: {path: cafe.md, data: Y2Fm6Q0K}
    - call: NoteService/ExportNotes
      ok: [{files: [{path: cafe.md, data: Y2Fm6Q0K}]}]

text_and_actor_beyond_ascii:
  steps:
    - connect: {actor: "Zoë 語 🦉 100% a+b"}
    - call: NoteService/WriteNote
      request: {path: "Tromsø/語 🦉.md", content: "Привет 🦉\u2028שלום\n"}
    - call: NoteService/GetNote
      request: {ref: "語 🦉"}
      ok: {note: {path: "Tromsø/語 🦉.md", content: "Привет 🦉\u2028שלום\n"}}
    - import: {files: [{path: "Ångström.md", data: !bytes "ñ"}]}
    - call: HistoryService/ListChanges
      request: {sources: [$source]}
      ok:
        changes:
          - {actor: "Zoë 語 🦉 100% a+b", versions: [{path: "Ångström.md", size: 2}]}
          - {actor: "Zoë 語 🦉 100% a+b"}
    - call: NoteService/GetNote
      request: {ref: "Nobody 🦉"}
      error: {type: NoteNotFound, metadata: {ref: "Nobody 🦉"}}

the_largest_note:
  steps:
    - call: NoteService/WriteNote
      request: {path: large.md, content: !repeat [x, 16777216]}
      ok: {note: {size: 16777216, content: !repeat [x, 16777216]}}
    - files: {over.md: !sparse 16777217, largest.md: !repeat [y, 16777216], small.md: text}
    - import: {folder: $folder}
      ok: {created: 2, failed: [{path: over.md, error_reason: LIMIT_EXCEEDED}]}

# The store's revisions start at 2 ** 60.
revisions_keep_all_64_bits:
  steps:
    - call: NoteService/WriteNote
      request: {path: a.md, content: one}
      ok: {revision: $revision, note: {revision: $revision}}
      name: first
    - import: {files: [{path: a.md, data: !bytes two}]}
      ok: {updated: 1, revision: $revision}
    - call: NoteService/GetNote
      request: {ref: a, as_of: {revision: $first.revision}}
      ok: {note: {content: one}}
    - watch: {sources: [$source], after_revision: $first.revision}
    - changes: 1
      ok: [{revision: $revision, operation: ImportNotes}]

a_requests_own_source_wins:
  steps:
    - call: StoreService/CreateSource
      request: {source: {name: !join [$source, -other]}}
      name: other
    - call: NoteService/WriteNote
      request: {source: $other.source.name, path: a.md, content: text}
      ok: {note: {source: $other.source.name}}
    - import: {source: $other.source.name, files: [{path: b.md}]}
    - stored: $other.source.name
      ok: {files: [{path: a.md}, {path: b.md}]}

# Otherwise a batch would write to `main`. A nested request's type has a name that ends in `Request`.
the_source_fills_nested_requests:
  steps:
    - call: NoteService/BatchWrite
      request: {operations: [{write: {path: a.md, content: text}}]}
      ok: {results: [{write: {note: {source: $source}}}]}
    - call: SchemaService/UsePack
      request: {name: agent-memory}
    - call: MemoryService/IngestStream
      requests: [{batch: {events: [{text: one}]}}, {batch: {events: [{text: two}, {text: three}]}}]
      ok: [{batch: {created: 1}}, {batch: {created: 2}}]
