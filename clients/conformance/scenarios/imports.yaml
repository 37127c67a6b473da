files_in_batches_with_progress:
  steps:
    - import: {files: !files {count: 5, data: one}, batch_files: 2, pause: true}
      ok: {created: 5, updated: 0, unchanged: 0, failed: [], progress: [2, 4, 5], revision: $revision}
    - import:
        files:
          - {path: 00000.md, data: !bytes one}
          - {path: 00001.md, data: !bytes two}
          - {path: ../outside.md}
          - {path: binary.md, data: AQIDAQIDAQIDAQID}
          - {path: new.md, write_time: "2001-02-03T04:05:06Z"}
        batch_files: 2
      ok:
        created: 1
        updated: 1
        unchanged: 1
        failed:
          - {path: ../outside.md, error_reason: INVALID_PATH}
          - {path: binary.md, error_reason: UNREADABLE_NOTE}
    - call: NoteService/GetNote
      request: {ref: new}
      ok: {note: {update_time: "2001-02-03T04:05:06Z"}}

nothing_to_import:
  steps:
    - import: {files: []}
      ok: {stored: 0, failed: []}
    - import: {folder: $folder}
      ok: {stored: 0, failed: []}

batches_are_small_and_few_are_unanswered:
  steps:
    - connect: {address: $relay}
    - import: {files: !files {count: 12}, batch_files: 1}
    - relayed: NoteService/ImportNotes
      ok: [{requests: !count 12, most_unanswered: !any [1, 2, 3, 4], has_deadline: false}]
    - import: {files: !files {count: 4, data: !repeat [x, 4500000]}}
    - relayed: NoteService/ImportNotes
      ok: [{requests: [{files: !not [!count 4]}, {files: !not [[]]}]}]

a_folder_as_the_command_line_reads_it:
  steps:
    - files:
        vault/plain.md: text
        vault/empty.md: ""
        vault/marked.md: "\uFEFFone\r\n"
        vault/latin.md: !!binary Y2Fm6Q==
        vault/LOUD.MD: text
        vault/long.Markdown: text
        vault/.dotted.md: text
        vault/Tromsø/語 🦉.md: text
        vault/folder.md/inner.md: text
        vault/.md: no name
        vault/image.png: no note
        vault/._plain.md: attributes
        vault/.#plain.md: lock
        vault/.obsidian/hidden.md: text
        vault/.gitignore: "# comment\ndrafts/\n/top.md\n*.tmp.md\n!kept.tmp.md\n**/deep/*.md\nsecret?.md\r\n!\n"
        vault/top.md: ignored
        vault/a.tmp.md: ignored
        vault/kept.tmp.md: text
        vault/secret1.md: ignored
        vault/Secret2.md: text
        vault/drafts/a.md: ignored
        vault/drafts/kept.tmp.md: ignored with its folder
        vault/sub/top.md: text
        vault/sub/drafts/a.md: ignored
        vault/sub/deep/a.md: ignored
        vault/sub/deep/deeper/a.md: text
        vault/sub/.gitignore: "!b.tmp.md\n/own.md\n"
        vault/sub/b.tmp.md: text
        vault/sub/own.md: ignored
        vault/own.md: text
        elsewhere/far.md: text
        vault/linked: !link ../elsewhere
        vault/linked.md: !link ../elsewhere/far.md
        # A folder is entered once, and by its own name if it has one.
        vault/another_name: !link sub
        vault/sub/loop: !link ..
        vault/dangling.md: !link nowhere
        vault/dangling.png: !link nowhere
        vault/pipe.md: !pipe
        vault/binary.md: !!binary AQIDAQIDAQIDAQID
        # Sent as it is, it would be over the limit on a request and end the import.
        vault/huge.md: !sparse 70000000
    - command_line_import: !join [$folder, /vault]
      source: !join [$source, -cli]
      ok:
        failed: [{path: binary.md}, {path: dangling.md}, {path: huge.md}, {path: pipe.md}, {path: sub/loop}]
      name: reported
    - stored: !join [$source, -cli]
      ok: {files: !count 17}
      name: expected
    - import: {folder: !join [$folder, /vault]}
      name: totals
      ok: {failed: $reported.failed}
    - stored: $source
      ok: {files: $expected.files}
    - import: {folder: !join [$folder, /vault/]}
      ok: {created: 0, updated: 0, unchanged: $totals.created}

a_source_that_has_a_folder:
  steps:
    - files:
        Tromsø 100%/Index.md: own
        other/Index.md: other
        other/New.md: other
        link: !link Tromsø 100%
    - import: {folder: !join [$folder, /Tromsø 100%]}
      ok: {created: 1, source_folder: ""}
    - call: FolderService/UpdateFolder
      request: {id: own, machine: here, path: !join [$folder, /Tromsø 100%]}
    - stored: $source
      name: before
    - import: {folder: !join [$folder, /other], batch_files: 1}
      ok:
        created: 1
        updated: 0
        failed: [{path: Index.md, error_reason: NOTE_EXISTS}]
        source_folder: !join [$folder, /Tromsø 100%]
    - stored: $source
      ok: {files: [$before.files.0, {path: New.md}]}
    # Loose files come from no folder, and replace.
    - import: {files: [{path: Index.md, data: !bytes loose}]}
      ok: {updated: 1, failed: [], source_folder: ""}
    # The source's own folder replaces, however its path is written.
    - import: {folder: !join [$folder, /other/../link/]}
      ok: {updated: 1, failed: [], source_folder: ""}
    - stored: $source
      ok: {files: [{checksum: $before.files.0.checksum}, {path: New.md}]}

unanswered_batches_are_sent_again:
  steps:
    - connect: {address: $relay}
    - faults:
        - {method: NoteService/ImportNotes, code: RESOURCE_EXHAUSTED, reason: OVERLOADED}
        - {method: NoteService/ImportNotes, after_replies: 2}
    - import: {files: !files {count: 16}, batch_files: 2, pause: true}
      ok: {stored: 16, failed: [], progress: [2, 4, 6, 8, 10, 12, 14, 16]}
    - stored: $source
      ok: {files: !count 16}

a_server_killed_in_the_middle:
  steps:
    - import: {files: !files {count: 30}, batch_files: 2, pause: true}
      hold: true
    - server: kill
    - server: start
    - resume:
      ok: {stored: 30, failed: [], revision: $revision}
    - stored: $source
      ok: {files: !count 30}
