version: v2
clean: true
inputs:
  - directory: ../proto
  # The details of an error.
  - directory: ../clients/typescript/proto
plugins:
  - local: protoc-gen-es
    out: src/gen
    opt:
      - target=ts
