from_now_and_in_order:
  steps:
    - call: NoteService/WriteNote
      request: {path: before.md, content: text}
    - watch: {sources: [$source]}
    - call: NoteService/WriteNote
      request: {path: a.md, content: text}
      name: written
    - call: NoteService/WriteNote
      request: {source: !join [$source, -other], path: unseen.md, content: text}
    - call: NoteService/DeleteNote
      request: {ref: a}
    - changes: 2
      ok:
        - {revision: $written.revision, versions: [{path: a.md, kind: CHANGE_KIND_CREATED}]}
        - {revision: $revision, versions: [{path: a.md, kind: CHANGE_KIND_DELETED}]}

a_change_in_parts_is_joined_across_a_break:
  steps:
    - call: NoteService/WriteNote
      request: {path: before.md, content: text}
      name: before
    - call: NoteService/ImportNotes
      requests:
        - files: !files {count: 3200, folder: !repeat [!join [!repeat [f, 240], /], 4]}
      ok: [{created: 3200}]
    - call: NoteService/WriteNote
      request: {path: after.md, content: text}
    - connect: {address: $relay}
    # The checkpoint and the first part get through.
    - faults: [{method: HistoryService/Watch, after_replies: 2}]
    - watch: {sources: [$source], after_revision: $before.revision}
    - changes: 2
      ok: [{versions: !count 3200}, {versions: [{path: after.md}]}]
    - relayed: HistoryService/Watch
      ok:
        - {has_deadline: false}
        - {has_deadline: false, requests: [{after_revision: $before.revision}]}

a_server_killed_in_the_middle:
  steps:
    - watch: {sources: [$source]}
    - import: {files: [{path: seen.md}]}
    - changes: 1
      ok: [{versions: [{path: seen.md}]}]
    - server: kill
    - files: {missed.md: text}
    - command_line_import: $folder
      source: $source
    - changes: 1
      later: true
    - server: start
    - answer:
      ok: [{versions: [{path: missed.md}]}]
    - import: {files: [{path: after.md}]}
    - changes: 1
      ok: [{revision: $revision, versions: [{path: after.md}]}]
