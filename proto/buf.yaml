version: v2
lint:
  use:
    - STANDARD
  # ImportBatch is one exchange of ImportNotes, and so has the same messages.
  ignore_only:
    RPC_REQUEST_RESPONSE_UNIQUE:
      - notelith/v1/note_service.proto
    RPC_REQUEST_STANDARD_NAME:
      - notelith/v1/note_service.proto
    RPC_RESPONSE_STANDARD_NAME:
      - notelith/v1/note_service.proto
breaking:
  use:
    - FILE
