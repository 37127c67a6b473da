the_token_is_a_bearer_header:
  steps:
    - connect: {address: $relay, token: open-sesame}
    - faults: [{method: StoreService/GetStatus, code: UNAUTHENTICATED}]
    - call: StoreService/GetStatus
      error: {type: Unauthenticated}
    - relayed: StoreService/GetStatus
      ok: [{headers: {authorization: Bearer open-sesame}}]

tokens_over_tls:
  server: tls
  steps:
    - connect: {ca_file: $ca}
    - call: StoreService/GetStatus
      error: {type: Unauthenticated, code: UNAUTHENTICATED, reason: UNAUTHENTICATED}
    - connect: {ca_file: $ca, token: $token}
    - watch: {sources: [$source]}
    - import: {files: [{path: a.md}]}
    - changes: 1
      ok: [{actor: ops, versions: [{path: a.md}]}]
    - call: AccessService/CreateToken
      request: {token: {name: $source, role: ROLE_READ}}
      name: reader
    - connect: {ca_file: $ca, token: $reader.secret}
    - call: NoteService/GetNote
      request: {ref: a}
    - call: NoteService/DeleteNote
      request: {ref: a}
      error: {type: PermissionDenied, code: PERMISSION_DENIED, reason: PERMISSION_DENIED}
    - import: {files: !files {count: 12}, batch_files: 1}
      error: {type: PermissionDenied}

# A watch that went on trying would wait for ever.
a_revoked_token_ends_its_watch:
  server: tls
  steps:
    - connect: {ca_file: $ca, token: $token}
    - call: AccessService/CreateToken
      request: {token: {name: $source, role: ROLE_ADMIN}}
      name: made
    - connect: {ca_file: $ca, token: $made.secret}
    - watch: {sources: [$source]}
    - call: AccessService/RevokeToken
      request: {name: $source}
    - changes: 1
      error: {type: Unauthenticated}

mutual_tls:
  server: mutual-tls
  steps:
    - connect: {ca_file: $ca, cert_file: $client_cert, key_file: $client_key}
    - import: {files: [{path: a.md}]}
      ok: {created: 1}
    # Ingest is not retried, so each of these fails at once. The server would give a reason.
    - connect: {ca_file: $ca}
    - call: MemoryService/Ingest
      error: {type: Unavailable, reason: ""}
    - connect: {ca_file: $other_ca, cert_file: $client_cert, key_file: $client_key}
    - call: MemoryService/Ingest
      error: {type: Unavailable, reason: ""}
