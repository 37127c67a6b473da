a_write_is_retried_across_a_restart:
  steps:
    - call: StoreService/GetStatus
    - server: kill
    - call: NoteService/WriteNote
      request: {path: a.md, content: text, create_only: true}
      later: true
    - server: start
    - answer:
      ok: {kind: CHANGE_KIND_CREATED, revision: $revision}

a_write_whose_reply_is_lost_applies_once:
  steps:
    - connect: {address: $relay}
    - faults: [{method: NoteService/WriteNote, after_replies: 0}]
    - call: NoteService/WriteNote
      request: {path: a.md, content: text, create_only: true}
      ok: {kind: CHANGE_KIND_CREATED}
    - call: NoteService/WriteNote
      request: {path: b.md, content: text}
    - call: NoteService/WriteNote
      request: {path: c.md, content: text, request_id: $source}
    - relayed: NoteService/WriteNote
      name: sent
      ok:
        - requests: [{request_id: !not [""]}]
        - requests: [{request_id: $sent.0.requests.0.request_id}]
        - requests: [{request_id: !not [$sent.0.requests.0.request_id]}]
        - requests: [{request_id: $source}]

only_what_is_safe_is_retried:
  steps:
    - connect: {address: $relay}
    - faults:
        - {method: StoreService/ListSources}
        - {method: StoreService/ListSources, code: RESOURCE_EXHAUSTED, reason: OVERLOADED}
        - {method: AccessService/CreateToken}
        - {method: AccessService/CreateToken, code: ABORTED}
    - call: StoreService/ListSources
    - relayed: StoreService/ListSources
      ok: !count 3
    - call: AccessService/CreateToken
      error: {type: Unavailable, code: UNAVAILABLE}
    - relayed: AccessService/CreateToken
      ok: !count 1

a_dead_first_address:
  steps:
    - connect: {address: !join [$dead, ",", $server]}
    - call: NoteService/WriteNote
      request: {path: a.md, content: text}
      name: written
    # This is not retried, so it succeeds only because the client has moved.
    - call: MemoryService/Ingest
      error: {reason: NO_MEMORY_PACK}
    - connect: {address: !join [$dead, ",", $server]}
    - import: {files: [{path: b.md}]}
      ok: {created: 1}
    - connect: {address: !join [$dead, ",", $server]}
    - watch: {sources: [$source], after_revision: $written.revision}
    - changes: 1
      ok: [{versions: [{path: b.md}]}]

the_addresses_are_a_ring:
  steps:
    - connect: {address: !join [$relay, ",", $dead]}
    - faults: [{method: StoreService/GetStatus}]
    - call: StoreService/GetStatus
    - relayed: StoreService/GetStatus
      ok: !count 2

a_deadline:
  steps:
    - connect: {address: $relay}
    - call: StoreService/GetStatus
    - relayed: StoreService/GetStatus
      ok: [{has_deadline: true}]
    - connect: {address: $dead, timeout_ms: 200}
    - call: StoreService/GetStatus
      error: {type: !any [DeadlineExceeded, Unavailable]}
    - connect: {timeout_ms: 200}
    - server: pause
    - call: StoreService/GetStatus
      error: {type: DeadlineExceeded, code: DEADLINE_EXCEEDED}

the_consistency_header:
  steps:
    - connect: {address: $relay}
    - call: NoteService/WriteNote
      request: {path: a.md, content: one}
      name: first
    - call: NoteService/WriteNote
      request: {path: a.md, content: two}
    - relayed: NoteService/WriteNote
      ok:
        - headers: {notelith-consistency: "0", authorization: ""}
        - headers: {notelith-consistency: $first.revision}
    - import: {files: [{path: b.md}]}
    # Its reply has an older revision, which must not replace the highest.
    - call: NoteService/GetNote
      request: {ref: a, as_of: {revision: $first.revision}}
    - call: NoteService/GetNote
      request: {ref: a}
    - connect: {address: $relay, consistency: fastest}
    - call: NoteService/GetNote
      request: {ref: a}
    - connect: {address: $relay, consistency: newest}
    - call: NoteService/GetNote
      request: {ref: a}
    - relayed: NoteService/GetNote
      ok:
        - headers: {notelith-consistency: $revision}
        - headers: {notelith-consistency: $revision}
        - headers: {notelith-consistency: fastest}
        - headers: {notelith-consistency: newest}
