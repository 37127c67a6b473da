rows_by_position_and_by_name:
  steps:
    - import: &books
        files:
          - {path: Emma.md, data: !bytes "---\ntype: book\nrating: 7\n---\n- author [[Jane]]\n"}
          - {path: Sanditon.md, data: !bytes "---\ntype: book\nrating: 5\n---\n- author [[Jane]]\n"}
          - {path: Persuasion.md, data: !bytes "---\ntype: book\nrating: 9.5\n---\n- author [[Jane]]\n"}
          - {path: Jane.md, data: !bytes "- [born] 1775-12-16\n"}
    - execute: &rated >-
        MATCH (b:book)-[:author]->(a) WHERE b.rating > $least
        RETURN b.title, a.title AS author, b.rating ORDER BY b.rating DESC LIMIT $count
      parameters: {least: {integer: "6"}, count: {integer: "10"}}
      ok:
        columns: [b.title, author, b.rating]
        rows: [[text Persuasion, text Jane, real 9.5], [text Emma, text Jane, integer 7]]
        last: {b.title: text Emma, author: text Jane, b.rating: integer 7}
        notices: []
        plan: []
        truncated: false
        revision: $revision
    - execute: *rated
      parameters: {least: {real: 9.5}, count: {integer: "10"}}
      ok: {columns: [b.title, author, b.rating], rows: []}

a_result_in_several_replies:
  steps:
    - import: {files: [{path: a.md}]}
    - call: QueryService/RunQuery
      request:
        statement: &large MATCH (n) OPTIONAL MATCH (m:absent) UNWIND range(1, 9) AS i RETURN i, $text AS text
        parameters: &text {text: {text: !repeat [x, 600000]}}
        sources: [$source]
        max_rows: 5
      ok: !count 3
    - execute: *large
      parameters: *text
      max_rows: 5
      ok:
        columns: [i, text]
        rows:
          - [integer 1, &long !join ["text ", !repeat [x, 600000]]]
          - [integer 2, *long]
          - [integer 3, *long]
          - [integer 4, *long]
          - [integer 5, *long]
        last: {i: integer 5}
        notices: !count 1
        truncated: true
        revision: $revision
    - execute: UNWIND range(1, 150000) AS i RETURN i
      ok: {rows: !count 150000, last: {i: integer 150000}, truncated: false}
    # Part of a result must never pass for the whole.
    - connect: {address: $relay}
    - faults: [{method: QueryService/RunQuery, after_replies: 1}]
    - execute: *large
      parameters: *text
      error: {type: Unavailable}

a_mistake_has_its_place:
  steps:
    - import: {files: [{path: a.md}]}
    - execute: "MATCH (n)\nRETURN n.title,, n.path"
      error: {type: InvalidArgument, code: INVALID_ARGUMENT, metadata: {line: "2", column: "16"}}
    - execute: RETURN $absent
      error: {type: InvalidArgument, metadata: {line: "1", column: "8"}}

a_notice_and_a_plan:
  steps:
    - import: *books
    - execute: "MATCH\n  (b:boook) RETURN b"
      ok: {rows: [], notices: [{message: !not [""], line: 2, column: 6}]}
    - execute: EXPLAIN MATCH (b:book) RETURN b
      ok: {rows: [], plan: [{operator: ScanLabel, rows: ""}]}
    - execute: PROFILE MATCH (b:book) RETURN b
      ok: {rows: !count 3, plan: [{operator: ScanLabel, rows: "3"}]}

the_sources_of_a_statement:
  steps:
    - execute: &titles MATCH (n) RETURN n.title ORDER BY n.title
      error: {type: SourceNotFound, metadata: {source: $source}}
    - import: {files: [{path: Own.md}]}
    - import: {source: &other !join [$source, -other], files: [{path: Other.md}]}
    - execute: *titles
      ok: {rows: [[text Own]]}
    - execute: *titles
      sources: [*other]
      ok: {rows: [[text Other]]}
    - execute: *titles
      sources: [$source, *other]
      ok: {rows: [[text Other], [text Own]]}

labels_and_the_past:
  steps:
    - call: SchemaService/UsePack
      request: {name: research-notebook}
    - import: {files: [{path: Ada.md, data: !bytes "---\ntype: researcher\n---\n"}]}
      name: first
    - import: {files: [{path: Byron.md, data: !bytes "---\ntype: person\n---\n"}]}
    - execute: &researchers MATCH (n:researcher) RETURN n.title ORDER BY n.title
      ok: {rows: [[text Ada], [text Byron]]}
    - execute: *researchers
      type_match: TYPE_MATCH_EXACT
      ok: {rows: [[text Ada]]}
    - execute: *researchers
      as_of: {revision: $first.revision}
      ok: {rows: [[text Ada]], revision: $first.revision}

a_limit:
  steps:
    - import: {files: [{path: a.md}]}
    - execute: UNWIND range(1, 1000000) AS i RETURN collect(toString(i))
      max_memory_bytes: "100000"
      error: {type: InvalidArgument, reason: LIMIT_EXCEEDED, metadata: {limit: query_memory_bytes}}

every_option_is_sent:
  steps:
    - connect: {address: $relay, token: open-sesame}
    - faults: [{method: QueryService/RunQuery, code: ABORTED}]
    - execute: RETURN 1
      all_sources: true
      type_match: TYPE_MATCH_SUBTYPES
      as_of: {time: "2026-07-20T14:30:05.250Z"}
      valid_at: "1969-12-31T23:59:59.500Z"
      max_rows: 7
      max_memory_bytes: "1073741824"
      max_seconds: 1.5
      error: {type: Aborted}
    - relayed: QueryService/RunQuery
      ok:
        - headers: {authorization: Bearer open-sesame}
          requests:
            - sources: []
              all_sources: true
              type_match: TYPE_MATCH_SUBTYPES
              as_of: {time: "2026-07-20T14:30:05.250Z"}
              valid_at: "1969-12-31T23:59:59.500Z"
              max_rows: 7
              max_memory_bytes: "1073741824"
              max_seconds: 1.5

a_statement_is_retried_and_reads_its_clients_writes:
  steps:
    - import: {files: [{path: a.md}]}
    - connect: {address: $relay}
    - faults:
        - {method: QueryService/RunQuery}
        - {method: QueryService/RunQuery, code: RESOURCE_EXHAUSTED, reason: OVERLOADED}
    - execute: MATCH (n) RETURN n.path
      ok: {rows: [[text a.md]]}
    - execute: RETURN 1
    - relayed: QueryService/RunQuery
      ok:
        - headers: {notelith-consistency: "0"}
        - headers: {notelith-consistency: "0"}
        - headers: {notelith-consistency: "0"}
        - headers: {notelith-consistency: $revision}

comparisons_and_chosen_fields:
  steps:
    - import: *books
    - call: GraphService/QueryNotes
      request:
        filter: {fields: [{key: rating, operator: FIELD_OPERATOR_BETWEEN, values: ["6", "10"]}]}
        fields: [rating]
        order: NOTE_ORDER_PATH
      ok: {notes: [{fields: {rating: {integer: "7"}}}, {fields: {rating: {real: 9.5}}}]}
    - call: GraphService/Traverse
      request: {ref: Emma, fields: [born]}
      ok: {nodes: [{title: Jane, fields: {born: {date: "1775-12-16"}}}]}
