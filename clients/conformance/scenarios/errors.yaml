a_stale_etag:
  steps:
    - call: NoteService/WriteNote
      request: {path: a.md, content: one}
      name: first
    - call: NoteService/WriteNote
      request: {path: a.md, content: two, etag: $first.note.etag}
      name: second
    - call: NoteService/WriteNote
      request: {path: a.md, content: three, etag: $first.note.etag}
      error:
        type: StaleEtag
        code: ABORTED
        reason: STALE_ETAG
        metadata: {path: a.md, etag: $second.note.etag}
        findings: []

types_by_reason:
  steps:
    - call: NoteService/GetNote
      request: {ref: a}
      error: {type: SourceNotFound, code: NOT_FOUND, metadata: {source: $source}}
    - call: NoteService/ExportNotes
      error: {type: SourceNotFound, reason: SOURCE_NOT_FOUND}
    - import: {files: [{path: x/Twin.md}, {path: y/Twin.md}]}
    - call: NoteService/GetNote
      request: {ref: a}
      error: {type: NoteNotFound, code: NOT_FOUND, reason: NOTE_NOT_FOUND}
    - call: NoteService/GetNote
      request: {ref: Twin}
      error:
        type: AmbiguousRef
        code: FAILED_PRECONDITION
        metadata: {candidates: "x/Twin.md\ny/Twin.md"}

a_schema_violation_has_findings:
  steps:
    - call: NoteService/WriteNote
      request:
        path: Task.md
        content: |
          ---
          type: schema
          entity: task
          schema: {due: string, estimate: integer}
          settings: {validation: strict}
          ---
    - call: NoteService/WriteNote
      request: {path: t.md, content: "---\ntype: task\n---\n- [estimate] soon\n"}
      error:
        type: SchemaViolation
        code: FAILED_PRECONDITION
        findings:
          - {path: t.md, field: due, code: FINDING_CODE_MISSING_FIELD, severity: SEVERITY_ERROR}
          - {path: t.md, field: estimate, code: FINDING_CODE_WRONG_TYPE, line: 4}

types_by_code:
  steps:
    - call: NoteService/WriteNote
      request: {path: ../a.md, content: text}
      error: {type: InvalidArgument, code: INVALID_ARGUMENT, reason: INVALID_PATH}
    - call: NoteService/WriteNote
      request: {path: a.md, content: "---\nlocked: true\n---\n"}
    - call: NoteService/WriteNote
      request: {path: a.md, content: text, create_only: true}
      error: {type: AlreadyExists, code: ALREADY_EXISTS, reason: NOTE_EXISTS}
    - call: NoteService/DeleteNote
      request: {ref: a}
      error: {type: FailedPrecondition, code: FAILED_PRECONDITION, reason: NOTE_LOCKED}
    - call: SchemaService/UsePack
      request: {name: absent}
      error: {type: NotFound, code: NOT_FOUND, reason: PACK_NOT_FOUND}
    - watch: {after_revision: "1"}
      error: {type: OutOfRange, code: OUT_OF_RANGE, reason: REVISION_OUT_OF_RANGE}
    - import: {source: not a name, files: [{path: a.md}]}
      error: {type: InvalidArgument}

the_message_decides_nothing:
  steps:
    - connect: {address: $relay}
    - faults:
        - {method: NoteService/GetNote, code: ABORTED, message: "STALE_ETAG: the note has changed"}
        - {method: NoteService/GetNote, code: PERMISSION_DENIED, reason: FROM_A_LATER_VERSION}
        - {method: NoteService/GetNote, code: UNAUTHENTICATED}
        - {method: NoteService/GetNote, code: RESOURCE_EXHAUSTED, reason: STORE_FULL}
        - {method: NoteService/GetNote, code: INTERNAL, reason: INTERNAL}
    - call: NoteService/GetNote
      error: {type: Aborted, code: ABORTED, reason: ""}
    - call: NoteService/GetNote
      error: {type: PermissionDenied, reason: FROM_A_LATER_VERSION}
    - call: NoteService/GetNote
      error: {type: Unauthenticated, code: UNAUTHENTICATED}
    - call: NoteService/GetNote
      error: {type: ResourceExhausted, reason: STORE_FULL}
    - call: NoteService/GetNote
      error: {type: NotelithError, code: INTERNAL}
