traverse_and_find_a_path:
  steps:
    - import:
        files:
          - {path: Ada.md, data: !bytes "- designed [[Engine]]\n- knew [[Nobody]]\n"}
          - {path: Engine.md, data: !bytes "- part_of [[Mill]]\n"}
          - {path: Mill.md}
    - call: GraphService/Traverse
      request: {ref: Ada, depth: 2, direction: DIRECTION_OUT}
      ok:
        nodes: [{path: Engine.md, depth: 1}, {path: Mill.md, depth: 2}]
        edges: [{type: designed}, {type: part_of}]
        unresolved: [{target: Nobody}]
    - call: GraphService/FindPath
      request: {from_ref: Mill, to_ref: Ada}
      ok: {found: true, nodes: [{title: Mill}, {title: Engine}, {title: Ada}]}

validate:
  steps:
    - import:
        files:
          - {path: Task.md, data: !bytes "---\ntype: schema\nentity: task\nschema:\n  due: string\n---\n"}
          - {path: late.md, data: !bytes "---\ntype: task\n---\n"}
          - {path: fine.md, data: !bytes "---\ntype: task\n---\n- [due] Friday\n"}
    - call: SchemaService/ValidateNotes
      request: {type: task}
      ok: [{note_count: 2, findings: [{path: late.md, field: due, code: FINDING_CODE_MISSING_FIELD}]}]

a_query_takes_in_aliases:
  steps:
    - call: SchemaService/UsePack
      request: {name: research-notebook}
    - import:
        files:
          - {path: Ada.md, data: !bytes "---\ntype: researcher\n---\n"}
          - {path: Byron.md, data: !bytes "---\ntype: person\n---\n"}
          - {path: Engine.md}
    - call: GraphService/QueryNotes
      request: {filter: {types: [researcher]}, order: NOTE_ORDER_PATH}
      ok: {notes: [{title: Ada}, {title: Byron}]}
    - call: GraphService/QueryNotes
      request: {filter: {types: [researcher], type_match: TYPE_MATCH_EXACT}}
      ok: {notes: [{title: Ada}]}

search:
  steps:
    - import:
        files:
          - {path: Cliff.md, data: !bytes "Gannets nest here.\n"}
          - {path: Marsh.md, data: !bytes "Herons nest here.\n"}
    - call: SearchService/Search
      request: {query: gannets}
      ok: {hits: [{path: Cliff.md, snippet: Gannets nest here.}], mode: SEARCH_MODE_KEYWORD}

facts:
  steps:
    - call: SchemaService/UsePack
      request: {name: agent-memory}
    - call: MemoryService/Ingest
      request:
        events:
          - time: "2020-02-01T09:00:00Z"
            text: I live in Bergen.
            candidates: [{subject: Marit, slot: location, value: Bergen, quote: live in Bergen}]
          - time: "2024-05-01T09:00:00Z"
            text: We moved to Tromsø.
            candidates: [{subject: Marit, slot: location, value: Tromsø, quote: moved to Tromsø}]
      ok: {created: 2, rejected: []}
    - call: MemoryService/ListFacts
      request: {subject: Marit}
      ok: {facts: [{value: Tromsø, status: MEMORY_STATUS_CURRENT, supersedes: [Bergen]}]}
    - call: MemoryService/ListFacts
      request: {subject: Marit, valid_at: "2022-01-01T00:00:00Z"}
      ok: {facts: [{value: Bergen, valid_to: "2024-05-01T09:00:00Z"}]}

pages:
  steps:
    - import: {files: !files {count: 5}}
    - pages: GraphService/QueryNotes
      request: {page_size: 2, order: NOTE_ORDER_PATH}
      ok:
        - notes: [{path: 00000.md}, {path: 00001.md}]
        - notes: [{path: 00002.md}, {path: 00003.md}]
        - {notes: [{path: 00004.md}], next_page_token: ""}
    - pages: GraphService/ListOrphans
      request: {page_size: 3}
      ok: [{notes: !count 3}, {notes: !count 2}]
    - pages: GraphService/QueryNotes
      request: {filter: {tags: [absent]}}
      ok: [{notes: []}]
    - pages: GraphService/QueryNotes
      request: {page_token: nonsense}
      error: {type: InvalidArgument, reason: INVALID_PAGE_TOKEN}

every_rpc_is_reachable:
  steps:
    - connect: {address: $relay}
    - call_every_rpc:
      ok: {unreached: []}
