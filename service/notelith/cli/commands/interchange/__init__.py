"""`import`, and the formats other than Markdown that it and `export` take."""

# The formats of graphs, by their files' extensions.
GRAPH_FORMATS = {
    ".csv": "csv",
    ".tsv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".graphml": "graphml",
}
