"""Request limits and defaults. `ALL` also includes the parser's limits on a note's content."""

from notelith import _native
from notelith.core.errors import NotelithError, Reason, invalid

ALL: dict[str, int] = _native.LIMITS | {
    "message_bytes": 64 << 20,
    "reply_bytes": 256 << 20,
    # These five apply to each of a server's front-end processes.
    "connections": 2_048,
    "connection_calls": 2_048,
    "concurrent_calls": 4_096,
    "open_streams": 1_024,
    "held_bytes": 256 << 20,
    "import_batch_files": 50_000,
    "batch_reads": 1_000,
    "batch_operations": 10_000,
    "edits_per_request": 1_000,
    "filter_terms": 1_000,
    "ref_bytes": 1 << 20,
    "request_id_bytes": 256,
    "actor_bytes": 256,
    "traversal_depth": 100,
    "traversal_nodes": 100_000,
    "traversal_edges": 500_000,
    "pack_files": 100,
    "pack_list_items": 2_000,
    "archive_bytes": 16 << 20,
    "archive_file_bytes": 1 << 20,
    "archive_files": 1_000,
    "suggestion_sample": 200,
    "page_size": 10_000,
    "query_rows": 1_000_000,
    "query_memory_bytes": 1 << 30,
    "query_seconds": 600,
    "search_hits": 1_000,
    "context_depth": 10,
    "context_notes": 200,
    "context_tokens": 200_000,
    "experts": 100,
    "query_log_bytes": 8 << 20,
    "logged_request_bytes": 16 << 10,
    "replayed_queries": 100,
    "ingest_batch_events": 20_000,
    "event_candidates": 10_000,
    "event_id_characters": 1_000,
    "entity_name_characters": 500,
    "memory_note_characters": 100_000,
    "recalled_items": 1_000,
    "proposals": 10_000,
}

DEFAULT_PAGE_SIZE = 100
DEFAULT_QUERY_MEMORY_BYTES = 256 << 20
DEFAULT_QUERY_SECONDS = 30
DEFAULT_SEARCH_HITS = 10
RERANKED_HITS = 30
# A longer query is cut, and its reply says so.
QUERY_CHARACTERS = 2_000
DEFAULT_CONTEXT_NOTES = 20
DEFAULT_CONTEXT_TOKENS = 4_000
LEAST_CONTEXT_TOKENS = 200
DEFAULT_EXPERTS = 5
DEFAULT_MAX_NODES = 1_000
DEFAULT_EDGES_PER_NODE = 5
# Replies that we cut up ourselves stay under gRPC's default limit of 4 MiB where a note allows.
REPLY_BYTES = 3 << 20
REQUEST_ID_LIFETIME_MS = 24 * 3600 * 1000


def check(limit: str, value: int, what: str) -> None:
    """Raise `LIMIT_EXCEEDED` if `value` is over `ALL[limit]`. `what` names it in the message."""
    if value > ALL[limit]:
        message = f"{what} is {value:,}, over the limit {limit} of {ALL[limit]:,}"
        raise NotelithError(Reason.LIMIT_EXCEEDED, message, limit=limit)


def reply(serialised: bytes) -> bytes:
    """Return a serialised reply unchanged, or raise `LIMIT_EXCEEDED` if it is too large."""
    check("reply_bytes", len(serialised), "the reply's size")
    return serialised


def clamped(field: str, asked: int, default: int, limit: str) -> int:
    """Return `asked`, or `default` for zero, capped at `ALL[limit]`. A negative is an error."""
    if asked < 0:
        raise invalid(field, f"is {asked}, and must not be negative")
    return min(asked or default, ALL[limit])
