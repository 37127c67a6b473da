# A dialect in an import's totals is its number: 2 is Obsidian, 3 Logseq and 4 Notion.

an_obsidian_vault_and_our_own_ignore_file:
  steps:
    - files:
        .obsidian/app.json: "\uFEFF{\"userIgnoreFilters\": [\"archive (old)/\", \"/\\\\.draft\\\\.md$/\", \"/\", \"Back/\"]}\r\n"
        .obsidian/templates.json: '{"folder": "Templates"}'
        .obsidian/plugins/templater-obsidian/data.json: '{"templates_folder": "Meta/Forms/"}'
        .gitignore: "private/\n*.tmp.md\n"
        .notelithignore: "/README.md\n!private/\n!Templates/kept.md\n!Back/\nsub/no.md\n"
        README.md: ours leaves it out
        a.md: text
        page.MDX: text
        a.draft.md: excluded
        Archive (old)/a.md: excluded
        Back/deep/a.md: brought back with its folder
        Meta/Forms/a.md: a template
        Templates/day.md: a template
        Templates/kept.md: brought back
        Templates of old.md: text
        private/a.md: brought back
        private/a.tmp.md: still git's to leave out
        sub/.gitignore: "!no.md\n"
        sub/.notelithignore: "!b.tmp.md\n"
        sub/b.tmp.md: brought back
        sub/no.md: ours outranks a nearer one of git's
    - import: {folder: $folder, batch_files: 2}
      ok: {failed: [], new_dialect: 2, suggested_dialect: 0}
    - stored: $source
      name: found
      ok:
        files:
          - {path: Back/deep/a.md}
          - {path: Templates of old.md}
          - {path: Templates/kept.md}
          - {path: a.md}
          - {path: page.MDX}
          - {path: private/a.md}
          - {path: sub/b.tmp.md}
    - command_line_import: $folder
      source: !join [$source, -cli]
    - stored: !join [$source, -cli]
      ok: {files: $found.files}

a_logseq_graph:
  steps:
    - files:
        logseq/config.edn: '{:hidden ["/drafts"] :journal/page-title-format "dd.MM.yyyy"}'
        logseq/bak/pages/a.md: a copy
        drafts/a.md: hidden
        journals/2026_03_04.md: "- hot"
    - import: {folder: $folder}
      ok: {created: 1, failed: [], new_dialect: 3}
    - call: NoteService/GetNote
      request: {ref: 04.03.2026}
      ok: {note: {path: journals/2026_03_04.md}}

a_notion_export_one_folder_down:
  steps:
    - files: {Export/Studio 0123456789abcdef0123456789abcde1.md: text}
    - import: {folder: $folder}
      ok: {created: 1, new_dialect: 4}

a_source_that_has_notes_keeps_its_reading:
  steps:
    - import: {files: [{path: a.md}]}
    - files: {.obsidian/templates.json: '{"folder": "T"}', T/day.md: text}
    - import: {folder: $folder}
      ok: {created: 1, new_dialect: 0, suggested_dialect: 2}

broken_settings_are_reported:
  steps:
    - files: {.obsidian/app.json: '{"userIgnoreFilters": ["a', a.md: text}
    - import: {folder: $folder}
      ok: {created: 1, new_dialect: 2, failed: [{path: .obsidian/app.json}]}

a_server_from_before_dialects:
  steps:
    - connect: {address: $relay}
    - faults: [{method: NoteService/InspectFolder, code: UNIMPLEMENTED}]
    - files:
        .obsidian/templates.json: '{"folder": "T"}'
        .notelithignore: b.md
        T/day.md: text
        b.md: ignored
        page.mdx: that server would refuse it
    - import: {folder: $folder}
      ok: {failed: [], new_dialect: 0}
    - stored: $source
      ok: {files: [{path: T/day.md}]}
