concurrent_reads_share_a_stream:
  steps:
    - relay_read_streams: true
    - connect: {address: $relay}
    - import: {files: [{path: a.md, data: !bytes "[[b]]"}, {path: b.md}]}
    - together:
        - &get {method: NoteService/GetNote, request: {ref: a}}
        - {method: NoteService/GetNote, request: {ref: b}}
        - {method: GraphService/Traverse, request: {ref: a}}
        - {method: NoteService/GetNote, request: {ref: c}}
        - {method: HistoryService/ListVersions, request: {ref: b}}
      times: 20
      ok:
        - ok: {note: {path: a.md, source: $source}, revision: $revision}
        - ok: {note: {path: b.md}}
        - ok: {nodes: [{path: b.md}]}
        - error: {type: NoteNotFound, code: NOT_FOUND, reason: NOTE_NOT_FOUND, metadata: {ref: c}}
        - ok: {versions: !count 1}
    - relayed: NoteService/GetNote
      ok: !any [[], !count 1]
    - relayed: ReadService/ReadStream
      ok: !not [[]]

a_gathered_read_sees_the_clients_writes:
  steps:
    - relay_read_streams: true
    - connect: {address: $relay}
    - call: NoteService/WriteNote
      request: {path: a.md, content: one}
    - together: [*get]
      times: 3
    - call: NoteService/WriteNote
      request: {path: a.md, content: two}
    - together: [*get]
      times: 3
      ok: [ok: {note: {content: two}}]
    - last_batch:
      ok: {consistency: $revision, reads: !not [[]]}

an_older_server_gets_plain_calls:
  steps:
    - connect: {address: $relay}
    - call: NoteService/WriteNote
      request: {path: a.md, content: one}
    - together: [*get]
      times: 8
      ok: [ok: {note: {content: one}}]
    - together: [*get]
      times: 8
    - relayed: NoteService/GetNote
      ok: !count 16
    - relayed: ReadService/ReadStream
      ok: !count 1

gathering_can_be_turned_off:
  steps:
    - relay_read_streams: true
    - connect: {address: $relay, plain_reads: true}
    - call: NoteService/WriteNote
      request: {path: a.md, content: one}
    - together: [*get]
      times: 8
    - relayed: NoteService/GetNote
      ok: !count 8

reads_outlive_a_broken_or_refused_stream:
  steps:
    - relay_read_streams: true
    - connect: {address: $relay}
    - call: NoteService/WriteNote
      request: {path: a.md, content: one}
    - faults: [{method: ReadService/ReadStream, after_replies: 0}]
    - together: [*get]
      times: 20
      ok: [ok: {note: {content: one}}]
    - connect: {address: $relay}
    - faults: [{method: ReadService/ReadStream, code: RESOURCE_EXHAUSTED}]
    - together: [*get]
      times: 20
      ok: [ok: {note: {content: one}}]

reads_outlive_a_restart:
  steps:
    - call: NoteService/WriteNote
      request: {path: a.md, content: one}
    - together: [*get]
      times: 3
    - server: kill
    - together: [*get]
      times: 10
      later: true
    - server: start
    - answer:
      ok: [ok: {note: {content: one}}]

each_gathered_read_has_its_deadline:
  steps:
    - call: NoteService/WriteNote
      request: {path: a.md, content: one}
    - connect: {timeout_ms: 1000}
    - together: [*get]
      times: 3
    - server: pause
    - together: [*get]
      times: 5
      ok: [error: {type: DeadlineExceeded, code: DEADLINE_EXCEEDED}]

a_revoked_token_ends_its_reads:
  server: tls
  steps:
    - connect: {ca_file: $ca, token: $token}
    - import: {files: [{path: a.md}]}
    - call: AccessService/CreateToken
      request: {token: {name: $source, role: ROLE_ADMIN}}
      name: made
    - connect: {ca_file: $ca, token: $made.secret}
    - together: [*get]
      times: 3
      ok: [ok: {note: {path: a.md}}]
    - call: AccessService/RevokeToken
      request: {name: $source}
    - together: [*get]
      times: 3
      ok: [error: {type: Unauthenticated}]
