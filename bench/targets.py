"""The speed targets, each as a ratio between figures of one run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any


class Run:
    """pytest-benchmark's JSON. Asking for a benchmark that did not run raises KeyError."""

    def __init__(self, document: dict[str, Any]) -> None:
        self.notes: int = document["notes"]
        self.scale: int = document["scale"]
        self._results = {b["name"].removeprefix("test_"): b for b in document["benchmarks"]}

    def extra(self, name: str, key: str) -> float:
        return float(self._results[name]["extra_info"][key])

    def seconds(self, name: str) -> float:
        """The median, unless the benchmark timed a part of its round itself."""
        result = self._results[name]
        return float(result["extra_info"].get("seconds", result["stats"]["median"]))

    def per_note(self, name: str) -> float:
        return self.seconds(name) / float(
            self._results[name]["extra_info"].get("notes", self.notes)
        )


# A ratio's numerator and denominator.
Pair = tuple[float, float]


@dataclass(frozen=True)
class Target:
    label: str
    pair: Callable[[Run], Pair]
    at_least: float | None = None
    at_most: float | None = None
    unit: str = "s"


def _cost(name: str) -> Callable[[Run], Pair]:
    return lambda run: (run.seconds(name), run.extra(name, "yardstick"))


def _speed(name: str) -> Callable[[Run], Pair]:
    return lambda run: (run.extra(name, "yardstick"), run.seconds(name))


def _within(name: str, seconds: float) -> Callable[[Run], Pair]:
    return lambda run: (run.seconds(name), seconds)


def _whole(one: str, other: str) -> Callable[[Run], Pair]:
    return lambda run: (run.seconds(one), run.seconds(other))


def _per_note(one: str, other: str) -> Callable[[Run], Pair]:
    return lambda run: (run.per_note(one), run.per_note(other))


def _disk(name: str) -> Callable[[Run], Pair]:
    return lambda run: (run.extra(name, "store_bytes"), run.extra(name, "source_bytes"))


def _growth(job: str) -> Callable[[Run], Pair]:
    name = "csv_memory"
    return lambda run: (run.extra(name, f"{job}_large"), run.extra(name, f"{job}_small"))


def _recall(name: str) -> Callable[[Run], Pair]:
    return lambda run: (run.extra(name, "recall"), 1)


def _import_at_scale(run: Run) -> Pair:
    return run.per_note("import_at_scale") / run.scale, run.per_note("import_embedded")


def _memory_at_scale(run: Run) -> Pair:
    return run.extra("import_at_scale", "peak_bytes"), 1 << 30


_FASTER = [
    ("Parse: speed against bare pulldown-cmark", _speed("parse"), 0.35),
    ("Parse real vaults: speed against bare pulldown-cmark", _speed("parse_real_vaults"), 0.35),
    ("Parse: speed against Basic Memory", _per_note("parse_basic_memory", "parse"), 100),
    ("Import, embedded: speed against SQLite", _speed("import_embedded"), 1.6),
    ("Import over gRPC: speed against SQLite", _speed("import_over_grpc"), 1.6),
    (
        "Import, embedded: speed against Basic Memory",
        _per_note("import_basic_memory", "import_embedded"),
        3_000,
    ),
    (
        "Import over gRPC: speed against Basic Memory",
        _per_note("import_basic_memory", "import_over_grpc"),
        3_000,
    ),
    ("Gets from 64 callers: rate against PostgreSQL", _speed("many_callers[get]"), 0.4),
    ("The same with `note_only`, as PostgreSQL has it", _speed("many_callers[text]"), 0.4),
    ("One hop from 64 callers: rate against PostgreSQL", _speed("many_callers[hop]"), 0.7),
    ("Gets from one caller: rate against a call for each", _speed("one_caller"), 2),
    ("Three hops: speed against SQLite", _speed("three_hops_sqlite"), 60),
    ("Three hops: speed against ladybug", _speed("three_hops_ladybug"), 20),
    ("Statements, look-ups after a write: speed against ladybug", _speed("look_ups"), 5),
    ("Statements, joins and grouping: speed against ladybug", _speed("joins"), 1),
    ("Statements, LSQB's shapes: speed against ladybug", _speed("lsqb_shapes"), 1),
    ("PageRank: speed against rustworkx", _speed("page_rank"), 1),
    ("Writes from 64 clients: rate against one client", _speed("writes_from_64_clients"), 3),
    ("Search, two words: speed against FTS5", _speed("search_in_process"), 60),
    ("Import until searchable: rate against FTS5", _speed("until_searchable"), 1.3),
    ("Events, streamed: rate against notes", _per_note("import_over_grpc", "ingest_stream"), 0.25),
    *(
        (f"Import, {sdk} SDK: rate against the command", _speed(f"import_sdk_{sdk.lower()}"), 0.8)
        for sdk in ("Python", "TypeScript", "Go", "Java")
    ),
    ("A million edges from CSV: rate against Markdown", _speed("csv_against_markdown"), 0.7),
    ("Export to CSV: rate against its import", _speed("csv_export"), 1),
    ("Import through a cluster: rate against embedded", _speed("import_through_a_cluster"), 0.5),
    ("MCP read: speed against Basic Memory", _speed("mcp_read"), 15),
    ("MCP search: speed against Basic Memory", _speed("mcp_search"), 15),
    ("MCP context: speed against Basic Memory", _speed("mcp_context"), 15),
    ("MCP write: speed against Basic Memory", _speed("mcp_write"), 50),
    ("Get in embedded Python: speed against gRPC", _speed("embedded_get"), 1),
]

_CHEAPER = [
    ("Get: cost against an empty RPC", _cost("get"), 1.7),
    ("One hop: cost against an empty RPC", _cost("one_hop"), 1.7),
    ("Three hops, 1,000 nodes: cost against an empty RPC", _cost("three_hops_capped"), 6),
    ("The same from the largest hub", _cost("three_hops_capped_from_the_hub"), 6),
    ("Closure query, 100 notes: cost against an empty RPC", _cost("closure_query"), 3),
    ("Search, two words: cost against an empty RPC", _cost("search_over_grpc"), 6),
    ("Read p99 during an import, against idle", _cost("get_during_an_import"), 5),
    ("One more link to a hub: cost against a write", _cost("one_more_link_to_a_hub"), 1.5),
    ("`notelith get`: cost against Python's imports", _cost("get_from_the_shell"), 2.5),
    ("Validate everything: cost against an import", _whole("validate_all", "import_embedded"), 1),
    ("A validated write: cost against a plain one", _cost("validated_write"), 1.15),
    ("Rename a tag in 20,000 notes: cost against their import", _cost("rename_tag"), 2),
    ("Switch pack: cost against an import", _cost("switch_pack"), 1),
    ("Detect types: cost against an import", _whole("detect_types", "import_embedded"), 1),
    ("A subject's 10,000th fact: cost against its first", _cost("one_more_fact"), 1.5),
    ("Current value: cost against an empty RPC", _cost("current_value"), 2),
    ("Recall then observe: cost against each alone", _cost("agent_turn"), 1.5),
    ("Get over HTTP, binary: cost against gRPC", _cost("get_over_http[proto]"), 2),
    ("Get over HTTP, JSON: cost against gRPC", _cost("get_over_http[json]"), 2),
    ("Explorer, first screen: time against 1.5 s", _within("first_screen", 1.5), 1),
    ("Explorer, a neighbourhood: time against 300 ms", _within("neighbourhood", 0.3), 1),
    ("The same for the largest hub", _within("neighbourhood_of_the_hub", 0.3), 1),
    ("Explorer, 10,000 notes laid out: time against 5 s", _within("whole_graph", 5), 1),
    ("Get with a token: cost against without", _cost("get_with_a_token"), 1.1),
    ("The same with a limited token", _cost("get_with_a_limited_token"), 1.1),
    ("Get on a cluster's node: cost against a lone server", _cost("get_on_a_node"), 1.1),
    (
        "A write seen on another node: time against a write",
        _cost("write_visible_on_another_node"),
        5,
    ),
    ("Import at scale: cost per note", _import_at_scale, 1.3),
    ("One hop at scale: cost", _cost("one_hop_at_scale"), 1.5),
]

TARGETS = [
    *(Target(label, pair, at_least=bound) for label, pair, bound in _FASTER),
    *(Target(label, pair, at_most=bound) for label, pair, bound in _CHEAPER),
    Target("Import at scale: memory against 1 GiB", _memory_at_scale, at_most=1, unit="B"),
    *(
        Target(f"CSV {job}: memory for three times the edges", _growth(job), at_most=1.5, unit="B")
        for job in ("import", "export")
    ),
    Target("Store on disk, against the source", _disk("import_embedded"), at_most=3, unit="B"),
    Target("The same with the keyword index", _disk("until_searchable"), at_most=4, unit="B"),
    Target(
        "200 appends to a 10 MB note: store against the note",
        _disk("appends_to_a_long_note"),
        at_most=5,
        unit="B",
    ),
    *(
        Target(title, _recall(name), at_least=bound, unit="")
        for title, name, bound in [
            ("Recall at 10, keyword", "recall[keyword]", 0.744),
            ("Recall at 10, hybrid", "recall[hybrid]", 0.759),
            ("Recall at 10, reranked", "recall[reranked]", 0.808),
            ("Recall at 10, chat events", "recall_of_events", 0.74),
            ("Recall at 5, HotpotQA", "recall_across_notes[hotpotqa]", 0.92),
            ("Recall at 5, MuSiQue", "recall_across_notes[musique]", 0.64),
        ]
    ),
]


@dataclass(frozen=True)
class Outcome:
    target: Target
    numerator: float
    denominator: float

    @property
    def ratio(self) -> float:
        return self.numerator / self.denominator

    @property
    def margin(self) -> float:
        """How many times better than the target it is. Below 1 is a miss."""
        if self.target.at_least:
            return self.ratio / self.target.at_least
        return (self.target.at_most or 0) / self.ratio


def outcomes(run: Run) -> Iterator[Outcome]:
    """Of the targets whose benchmarks ran."""
    for target in TARGETS:
        try:
            numerator, denominator = target.pair(run)
        except KeyError:
            continue
        if numerator and denominator:
            yield Outcome(target, numerator, denominator)
