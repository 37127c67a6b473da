"""The Rust kernel. Messages cross this boundary as serialised protobuf.

What the caller got wrong is raised as `notelith.core.errors.NotelithError`.
"""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Protocol, Self, TypeAlias, final

VERSION: str
BUILD_PROFILE: str
LIMITS: dict[str, int]
TABLES: list[str]
INDEX_FORMAT: int
# Numbers the layout of a saved `PackedGraph`.
PACKED_FORMAT: int

def snake(name: str) -> str:
    """The name in snake case: `WorkItem` and `work-item` are both `work_item`."""

def slug(name: str) -> str:
    """The name as lowercase words joined by hyphens."""

def permalink(path: str) -> str:
    """The permalink that a note at this path gets if it declares none."""

def etag(id: int, revision: int) -> str:
    """The etag of the version of a note that `revision` made."""

def is_note_path(path: str) -> bool:
    """Whether the path ends in `.md`, `.markdown` or `.mdx`, in any case."""

def check_path(path: str) -> None:
    """Refuse a path that a note may not have."""

def readable(data: bytes) -> str:
    """A note's text, decoded and without a byte order mark."""

def unified_diff(old: str, new: str, old_label: str, new_label: str) -> str:
    """The unified diff of two texts, with its headers. Empty if the texts are equal.

    Lines end at LF, CRLF or a lone CR. A last line with no end gets the usual marker. The search
    stops after two seconds, and the diff is then correct but may be longer than it need be.
    """

def display_width(text: str) -> int:
    """How many columns of a terminal the text takes."""

def load_yaml(text: str) -> bytes:
    """Read YAML or JSON into a `Value`. A refusal has the metadata `line`."""

def parse_date(text: str, now_ms: int) -> int:
    """Read a date as frontmatter would, or raise ValueError."""

def time_parsers(notes: Sequence[tuple[str, bytes]], bare: bool) -> tuple[float, int]:
    """Seconds for one core to parse (path, bytes) pairs, and how many statements it found.

    With `bare`, the same for a plain CommonMark pass and its events.
    """

def exchange_files(one: PathLike[str], other: PathLike[str]) -> bool:
    """Swap two files in one step. Returns False if the file system cannot."""

def rename_to_new(old: PathLike[str], new: PathLike[str]) -> bool:
    """Rename a file, or raise FileExistsError. Returns False if the file system cannot."""

def file_system_type(path: PathLike[str]) -> int:
    """The `f_type` that `statfs` gives."""

def set_crash_report(report: tuple[bytes, bytes] | None) -> None:
    """On SIGBUS, SIGSEGV or SIGABRT, write these to standard output and error, and exit with 1.

    None puts back the handlers that were there before.
    """

@final
class Rules:
    """A source's parser options, and its pack's rules for types and links."""

    def __new__(
        cls,
        source: str,
        *,
        date_order: int = 0,
        link_order: int = 0,
        dialect: int = 0,
        page_naming: tuple[str, str, bool] | None = None,
        reserved_types: Sequence[str] = ...,
        default_verb: str = "links_to",
        prefixes: Sequence[tuple[str, str]] = ...,
        field_links: Sequence[tuple[str | None, str, str, bool]] = ...,
        inferences: Sequence[tuple[str, str | None, str | None, str | None]] = ...,
        signs: Sequence[tuple[Sequence[tuple[str, str, str | None]], str]] = ...,
    ) -> Rules:
        """Each list is in order of priority. Raises ValueError for a bad regular expression.

        page_naming: the fields of the API's `PageNaming`, in order
        reserved_types: those that do not count in a list of types, in snake case
        prefixes: (path prefix, type)
        field_links: (page type or None for any, frontmatter key, verb, runs from value to page)
        inferences: (verb, cue regex, page type, target type)
        signs: (traits that together imply it, type); each trait is (letter, name, value)
        """

    def parse(self, path: str, data: bytes, written_ms: int) -> bytes:
        """Parse a note without storing it, and return a `ParsedNote`."""

    def draft(self, path: str, data: bytes, written_ms: int) -> Draft:
        """Check the path and parse a note, ready for `Graph.apply`."""

@final
class Scan:
    """The note files under a folder, or one file, in path order. Finding them reads no content.

    `rules` are a dialect's, each as (pattern, ignore_case, reason).
    """

    def __new__(cls, root: str, rules: Sequence[tuple[str, bool, str]] = ...) -> Scan: ...
    @staticmethod
    def pattern_fault(pattern: str, ignore_case: bool) -> str | None:
        """What keeps this regular expression from being a rule's pattern, if anything."""

    def __len__(self) -> int: ...
    @property
    def skipped(self) -> int:
        """How many entries were skipped: other files, dot-folders, and what a rule names."""

    @property
    def left_out(self) -> list[tuple[str, str]]:
        """(path, reason) of the note files and folders among those. A folder's ends in `/`."""

    @property
    def has_broken_ignore_file(self) -> bool:
        """Whether an ignore file is in `failed`, so that too much may have been skipped."""

    @property
    def paths(self) -> list[str]:
        """The paths of the note files."""

    @property
    def failed(self) -> list[tuple[str, str]]:
        """(path, reason) of what could not be listed or read. It grows as batches are read."""

    @property
    def broken_links(self) -> list[str]:
        """The skipped symbolic links that lead nowhere."""

    @property
    def folders(self) -> dict[str, int]:
        """The device of each folder that was listed. Paths end in `/`, but the root's is empty."""

    def skips(self, path: str) -> bool:
        """Whether a note file at this path would be skipped. It need not exist."""

    def why_skipped(self, path: str) -> str | None:
        """The reason for which a note file at this path would be skipped, if it would."""

    def stamps(self) -> list[tuple[str, tuple[int, int]]]:
        """Each file's path, signature and identity, from its status alone. Zero is unknown.

        The signature differs after any later write. The identity outlasts writes and renames.
        """

    def checksums(self, paths: Sequence[str]) -> list[tuple[str, str]]:
        """(path, SHA-256 in hexadecimal) of those that can be read. The others join `failed`."""

    def narrow(self, place: str) -> None:
        """Keep only the file at this path, or the files under it."""

    def choose(self, files: Sequence[tuple[str, str]]) -> None:
        """Limit the batches to these (path, etag) pairs. No etag means `create_only`."""

    def next_batch(self, max_bytes: int, max_files: int) -> tuple[bytes, int] | None:
        """Read the next files into an `ImportNotesRequest` that has only `files` set.

        Returns it with the number of files tried. Serialised messages merge by concatenation.
        """

@final
class Draft:
    """A note that has been parsed and is ready to store."""

    @property
    def warnings(self) -> list[tuple[int, str]]:
        """The parser's warnings, as (line, message)."""

@final
class Layout:
    """The places in a note that edits and moves need, as ranges of its bytes, in order."""

    def __new__(cls, path: str, data: bytes) -> Layout: ...
    @property
    def definitions(self) -> list[tuple[str, tuple[int, int]]]:
        """Footnote and link definitions with their labels. A footnote's starts with `^`."""

    @property
    def destinations(self) -> list[tuple[bool, tuple[int, int]]]:
        """The path of each Markdown link, image and link definition. True marks an image."""

    @property
    def html(self) -> list[tuple[int, int]]:
        """HTML blocks and inline tags."""

    @property
    def code(self) -> list[tuple[int, int]]:
        """Code blocks and code spans."""

    @property
    def scalars(self) -> list[tuple[int, int]]:
        """The frontmatter's text values, with their quotes."""

@final
class Batch:
    """One batch of an import, decoded from an `ImportNotesRequest`."""

    def __new__(cls, request: bytes) -> Batch: ...
    def __len__(self) -> int: ...
    @property
    def source(self) -> str:
        """The request's `source`."""

    @property
    def strict(self) -> bool:
        """The request's `strict`."""

    @property
    def folder(self) -> str:
        """The request's `folder`."""

    @property
    def marks(self) -> bytes | None:
        """The request's `marks`, serialised."""

    def paths(self) -> list[str]:
        """The path of each file, in the request's order."""

    def protect(self, paths: set[str]) -> None:
        """Have a file without an etag fail if it would replace the note at one of these paths."""

    def revive(self, ids: dict[str, int]) -> None:
        """Give a new note at one of these paths the id of a deleted one."""

    def draft(
        self,
        rules: Rules,
        now_ms: int,
        sieves: tuple[dict[str, Sieve | None], Sieve | None] | None = None,
    ) -> None:
        """Parse every file, across cores and without the GIL. `sieves` is `Catalog.sieves`."""

@final
class Imported:
    """What storing a batch did."""

    # An `ImportNotesResponse`.
    reply: bytes
    # The notes that were written, and those of them that the sieves did not find plainly valid.
    ids: list[int]
    suspects: list[int]
    # How many of the others have each type.
    valid_types: dict[str, int]
    next_id: int

# Name, required, many, the values or target types that pass, and a pattern for each whole value.
_Demand: TypeAlias = tuple[str, bool, bool, Sequence[str] | None, str | None]

@final
class Sieve:
    """A fast pre-check for schema validation, which `Graph.sift` runs.

    A note skips full validation if it plainly meets every demand, has no frontmatter key `key`, and
    does not contain the text `mark`.
    """

    def __new__(
        cls,
        observations: Sequence[_Demand],
        relations: Sequence[_Demand],
        frontmatter: Sequence[_Demand],
        key: str,
        mark: str,
    ) -> Sieve: ...

@final
class FactRules:
    """A pack's vocabulary for facts. Names are in snake case, and in the pack's order."""

    def __new__(
        cls,
        slots: Sequence[tuple[str, bool]],
        relations: Sequence[str],
        twins: Sequence[tuple[str, str]],
        companion_type: str,
        typed_profile: str,
        kinds: tuple[str, str, str],
    ) -> FactRules:
        """Each slot comes with whether it is singular, and each twin is a relation and its slot.

        The kinds are those of a fact, a relation and support.
        """

# A source's rules and ontology, and the valid time.
_Memory: TypeAlias = tuple[Rules, FactRules, int]
# The verbs to follow out of a note and into it. None is every verb.
_Verbs: TypeAlias = tuple[Sequence[str] | None, Sequence[str] | None]
# Sources, each with type names.
_Types: TypeAlias = Sequence[tuple[str, Sequence[str]]]
# A note's id, and the place of a link among its links.
_LinkAt: TypeAlias = tuple[int, int]

# Sources, lanes, and a function that gives a source's `store.projections.EntityKinds`.
_Scope: TypeAlias = tuple[Sequence[str], Sequence[str], Callable[[str], object]]

@final
class PageDirectory:
    """The addresses of records in one environment's map, which spare calls of py-lmdb."""

@final
class ReadStep:
    """What one step of a `ReadBatch` did."""

    # A `ReadStreamResponse` with the reads that the kernel answered, and how many they were.
    reply: bytes
    gets: int
    walks: int
    # The id, method, request and timeout of each that is left to its RPC's handler.
    left: list[tuple[int, str, bytes, int]]

@final
class ReadBatch:
    """A decoded `ReadStreamRequest`. One of more than `most` reads can only be refused."""

    def __new__(cls, request: bytes, most: int) -> Self: ...
    def __len__(self) -> int:
        """The reads that have not been taken."""

    @property
    def consistency(self) -> str: ...
    @property
    def cancelled_ids(self) -> list[int]: ...
    def sources(self) -> list[str]:
        """The `source` fields of the reads that the kernel may be able to answer."""

    def take_all(self) -> list[tuple[int, str, bytes, int]]:
        """Take every read, in the form of `ReadStep.left`."""

    def step(
        self,
        graph: Graph,
        sources: Mapping[str, tuple[Rules, _Memory | None]],
        defaults: tuple[int, int, int, int],
        revision: int,
        waited_ms: int,
    ) -> ReadStep:
        """Take some reads, without the interpreter's lock. Each has the whole of `graph`'s budget.

        `defaults` is the backlinks, the most depth, the nodes, and the edges for each node.
        """

@final
class Graph:
    """The kernel on one py-lmdb transaction, which must have `buffers=True`.

    `handles` are the databases named by `TABLES`. Once more than `budget` records have been read,
    every method raises `TooLong`. With a `scope` of sources and lanes, other notes are not found,
    and writing them is refused. A shared entity is read as the events in its lanes describe it.
    `pages` is only for a read transaction: its environment's directory, the number of its map, and
    its id.
    """

    def __new__(
        cls,
        txn: object,
        handles: tuple[object, ...],
        budget: int | None = None,
        deadline: float | None = None,
        scope: _Scope | None = None,
        pages: tuple[PageDirectory, tuple[int, int]] | None = None,
    ) -> Graph: ...
    def hides(self, id: int, as_of: int | None = None) -> bool:
        """Whether the scope leaves out the note, or the version that it had at a revision."""

    def spend(self, reads: int) -> None:
        """Count work done outside the kernel against the budget and the deadline."""

    def id_at(self, source: str, path: str) -> int | None:
        """The note at exactly this path."""

    def look_up(self, source: str, name: str, linker: str = "") -> list[int]:
        """The notes that a name fits best, as a wikilink in the note at `linker` finds them."""

    def namesakes(self, source: str, name: str) -> list[int]:
        """Every note with a name that is like this one, however well others fit it."""

    def source_of(self, id: int) -> str | None:
        """The source of the note, if it exists and the scope shows it."""

    def note(self, id: int, with_content: bool) -> bytes | None:
        """The note as a `Note`, if it exists and the scope shows it."""

    def get(self, rules: Rules, id: int, max_backlinks: int, revision: int) -> bytes:
        """A `GetNoteResponse` for a note that exists."""

    def get_past(self, rules: Rules, id: int, at: int) -> bytes | None:
        """A `GetNoteResponse`, if the note existed at that revision."""

    def parsed(self, rules: Rules, ids: Sequence[int]) -> list[bytes]:
        """A `ParsedNote` with its relations' notes, for each of these notes of one source."""

    def survey(self, rules: Rules, ids: Sequence[int]) -> list[tuple[str, str, bool, str]]:
        """Each note's path, its type under the rules, whether it declares that, and its traits.

        `rust_graph/src/notes/traits.rs` says what those are. Each stands between two line feeds.
        """

    def fingerprint(self, source: str, note_type: str) -> int:
        """A hash of the paths and bytes of a source's notes of one type. Zero when it has none."""

    def sift(self, rules: Rules, sieve: Sieve, ids: Sequence[int]) -> list[int]:
        """The notes, all of one source, that need full validation."""

    def linkers(self, source: str, names: Sequence[str]) -> list[int]:
        """The notes with a link that may mean one of these names of the source, bound or not."""

    def text(self, id: int, revision: int) -> bytes:
        """The bytes of the version that `revision` made, whatever the scope.

        Like every method that reads a note's bytes, it raises `STORE_DAMAGED` if they fail their
        checksum.
        """

    def failing_texts(self, id: int) -> list[int]:
        """The revisions of a note's texts that are missing or fail their checksums."""

    def pack_replaced(self, ids: Sequence[int], revision: int) -> None:
        """Compress the large texts that a revision replaced. The revision must be complete."""

    def has_text(self, id: int, data: bytes) -> bool:
        """Whether the note's stored bytes are `data`. It is false if they are damaged."""

    def census(self, sources: Sequence[str], wanted: str) -> bytes:
        """The ids of the source `wanted`, as native 32-bit numbers, whatever the scope.

        `sources` are all of the store's. If the index lacks a note of any, it is `STORE_DAMAGED`.
        """

    def confirm(self, ids: Sequence[int], source: str | None, now: int) -> None:
        """Raise `STORE_DAMAGED` unless each note's head and latest version agree.

        None may be later than the revision `now`. With a `source`, each must exist in it.
        """

    def verify_index(self, now: int) -> None:
        """Confirm every note, and check every posting against the notes' footprints."""

    def types_of(self, ids: Sequence[int]) -> dict[str, list[int]]:
        """Group the notes by their types as written."""

    def listed_types(self, ids: Sequence[int]) -> list[tuple[int, list[str]]]:
        """The id and `ParsedNote.listed_types` of each of the notes that lists any."""

    def ids(
        self,
        sources: _Types,
        filter: bytes,
        start: int = 0,
        limit: int | None = None,
        within: Sequence[int] | None = None,
        passing: NoteIds | None = None,
    ) -> list[int]:
        """The notes that pass a `NoteFilter`, in order. No type names means any type.

        A filter on fields needs `passing`, from `PackedGraph.passing`.
        """

    def with_memory_id(self, source: str, id: str) -> list[int]:
        """The notes whose frontmatter has this `memory_id`, even those that the scope hides."""

    def query(
        self, listed: _Listed, order: int, start: bytes, limit: int
    ) -> tuple[bytes, bytes | None]:
        """A `QueryNotesResponse` with only its notes, and the `start` of the next page."""

    def traverse(
        self,
        starts: Sequence[int],
        depth: int,
        verbs: _Verbs,
        types: _Types | None,
        most: tuple[int, int],
        as_of: int | None,
        memory: _Memory | None = None,
    ) -> bytes:
        """A `TraverseResponse` with at most `most` nodes and edges."""

    def reach(self, start: int, depth: int, verbs: _Verbs, memory: _Memory | None = None) -> bytes:
        """The ids that an uncapped walk finds, as native 32-bit integers."""

    def shortest_path(
        self, ends: tuple[int, int], verbs: _Verbs, max_depth: int, memory: _Memory | None
    ) -> bytes:
        """A `FindPathResponse` with a shortest path between the two ends."""

    def unresolved(
        self, source: str, ambiguous_only: bool, start: _LinkAt, limit: int
    ) -> tuple[list[bytes], _LinkAt | None]:
        """A page of the source's `UnresolvedLink`s, and the `start` of the next page."""

    def describe_unresolved(self, links: Sequence[_LinkAt]) -> list[bytes]:
        """An `UnresolvedLink` for each link that `apply` reported as broken."""

    def orphans(self, source: str, start: int, limit: int) -> tuple[list[bytes], int | None]:
        """A page of `Node`s with no edge to another note, and the next page's `start`."""

    def apply(
        self, revision: int, puts: Sequence[tuple[int, Draft]], deletes: Sequence[int]
    ) -> list[_LinkAt]:
        """Write and delete notes, each id once. Returns the other notes' links that this broke."""

    def store_batch(
        self, batch: Batch, revision: int, next_id: int, leave_out: Sequence[str]
    ) -> Imported:
        """Store a drafted batch."""

    def rederive(
        self,
        origin: Graph,
        ids: Sequence[int],
        rules: Sequence[Rules],
        revision: int,
        gone: Sequence[int] = ...,
        *,
        salvage: bool = False,
    ) -> int:
        """Rebuild the derived records of notes from their versions in `origin`.

        Also removes the records of those that are `gone`. Returns how many notes differed.
        With `salvage`, a note whose bytes are damaged is derived from its version alone, and one
        whose version cannot be read is left out.
        """

    def compare(self, rebuilt: Graph) -> tuple[list[str], int]:
        """The first few differences in each derived table, and the number of edges."""

def facts(
    graph: Graph, memory: _Memory, known_at: int | None, asked: tuple[Sequence[int], str, str, bool]
) -> list[bytes]:
    """`Fact`s, with the relations last.

    asked: the notes that stand for the subject; a slot or relation and a lane, each empty for any;
    and whether to give also what does not hold.
    """

@final
class Turn:
    """An event, with the turns before and after it in its conversation, the nearest first."""

    @property
    def time(self) -> int: ...
    @property
    def speaker(self) -> str: ...
    @property
    def profile(self) -> str: ...
    @property
    def thread(self) -> str: ...
    @property
    def before(self) -> list[int]: ...
    @property
    def after(self) -> list[int]: ...

def turns(graph: Graph, ids: Sequence[int], reach: int) -> list[Turn | None]:
    """Each event with up to `reach` turns on each side, or None for a note that is no event."""

def events(graph: Graph, source: str, lane: str, profile: str, thread: str) -> list[int]:
    """The events of a lane, profile and thread, the earliest first. The thread may be empty."""

def passages(graph: Graph, id: int) -> list[str]:
    """A note's prose in pieces that a model can read whole. A missing note has none."""

@final
class WordIndex:
    """The keyword index at one revision: a commit, and the changes since that are in memory."""

    def __new__(cls, folder: str, previous: WordIndex | None) -> WordIndex:
        """Open the latest commit. Raises OSError if it is missing or damaged.

        What `previous` has already checked and loaded is used again.
        """

    @staticmethod
    def empty() -> WordIndex:
        """An index of nothing, from which to make a first commit."""

    @property
    def mark(self) -> str:
        """The text that was given with the last changes."""

    def is_from_latest_commit(self, folder: str) -> bool:
        """Whether the folder's commit is still the one that this was opened at."""

    def with_changes(self, graph: Graph, ids: Sequence[int], mark: str) -> WordIndex | None:
        """An index that has these notes as they are now, or lacks them if they are gone.

        Nothing is written. None if they are too much for that, and should be committed.
        """

    def commit(self, folder: str, graph: Graph, ids: Sequence[int], mark: str, erase: bool) -> None:
        """Write the same changes to the folder. What goes wrong with its files raises OSError.

        With `erase`, nothing that was ever dropped stays in the files.
        """

    def matches(
        self, graph: Graph, query: str, sources: Sequence[str], categories: Sequence[str] | None
    ) -> Matches:
        """Score the sources' notes; or with `categories` their observations, in any if empty."""

@final
class Matches:
    """Every match of a query, before the filter and the ranking."""

    @property
    def notices(self) -> list[str]:
        """Messages for the user about how the query was read."""

    def best(self, graph: Graph, listed: _Listed, count: int) -> list[int]:
        """The ids of the best matches that pass the filter, by their own scores."""

    def scores(self, ids: Sequence[int]) -> list[float]:
        """Each note's own score, which is zero if it does not match."""

    def add_likeness(self, notes: Sequence[tuple[int, int, float]]) -> None:
        """Add (id, passage, score) from embeddings, each note once."""

    def rank(
        self, graph: Graph, listed: _Listed | None, limit: int, use_links: bool
    ) -> tuple[list[Hit], bool]:
        """The best hits, and whether there are more. Each passes the filter, if there is one."""

@final
class Hit:
    """A search result."""

    id: int
    # Its observation's place among the note's, or else that of the passage with its snippet.
    ordinal: int
    # Source, path, title and type.
    label: tuple[str, str, str, str]
    permalink: str
    update_time: int
    # From keywords, embeddings and the graph.
    parts: tuple[float, float, float]
    snippet: str
    line: int
    # The linked note that scored best.
    neighbour: int | None

def typed_text(text: str) -> bytes:
    """The `QueryValue` that a field with this text has, where no schema declares its type."""

@final
class Statement:
    """A parsed statement. A mistake in it raises `NotelithError`, with its line and column."""

    def __new__(cls, text: str) -> Statement: ...

@final
class QuerySource:
    """A source, with all that its pack and schemas decide about queries.

    A schema is its fields: each a name, a `FieldKind`, and whether it is an array. `closures` has
    the types that each label matches, once for each `TypeMatch`. All names are in snake form.
    """

    def __new__(
        cls,
        rules: Rules,
        facts: FactRules | None,
        by_type: dict[str, list[tuple[str, str, bool]]],
        by_name: dict[str, list[tuple[str, str, bool]]],
        closures: list[dict[str, list[str]]],
        inverses: dict[str, list[str]],
    ) -> QuerySource: ...

class _Listed(Protocol):
    @property
    def sources(self) -> _Types: ...
    @property
    def filter(self) -> bytes: ...
    @property
    def passing(self) -> NoteIds | None: ...

@final
class NoteIds:
    """The notes that pass a filter's fields."""

@final
class SortedMatches:
    """Every match of a filter, in a `NoteOrder`."""

    def __new__(cls, order: int) -> Self: ...
    def read(self, graph: Graph, listed: _Listed, changed: Sequence[int] | None) -> None:
        """Read the matches among these notes again, or with None among all."""

    def page(self, graph: Graph, start: bytes, limit: int) -> tuple[bytes, bytes | None]:
        """As `Graph.query`."""

@final
class PackedGraph:
    """The property graph of some sources for one scope, at one revision. It never changes."""

    @staticmethod
    def build(
        graph: Graph,
        sources: Sequence[QuerySource],
        ids: Sequence[int],
        times: tuple[int | None, int],
        recipe: str,
        mark: str,
    ) -> PackedGraph:
        """Parse notes. `times` is a revision or None for the present, and the valid time.

        `recipe` and `mark` are kept as given. `recipe` must begin with `PACKED_FORMAT` and a space.
        """

    @staticmethod
    def open(path: PathLike[str]) -> PackedGraph:
        """Map a saved graph. Raises `OSError` if it is damaged, or of another format."""

    def save(self, path: PathLike[str]) -> None:
        """Write the graph as it was built, without what it has followed since."""

    @property
    def recipe(self) -> str: ...
    @property
    def mark(self) -> str: ...
    def holds_at(self, valid_at: int) -> bool:
        """Whether its facts are those of this valid time."""

    def follow(
        self,
        graph: Graph,
        sources: Sequence[QuerySource],
        ids: Sequence[int],
        valid_at: int,
        mark: str,
    ) -> PackedGraph | None:
        """The graph once these notes have been written. None if it is better built anew."""

    def passing(
        self, graph: Graph, sources: Sequence[QuerySource], filter: bytes
    ) -> tuple[NoteIds, list[str]]:
        """The notes that pass the fields of a `NoteFilter`, and notices of likely mistakes."""

    def add_to_list(self, reply: bytes, names: Sequence[str]) -> bytes:
        """A `QueryNotesResponse`, with these fields in each note."""

    def add_to_walk(self, reply: bytes, names: Sequence[str]) -> bytes:
        """A `TraverseResponse`, with these fields in each node."""

    def run(
        self,
        statement: Statement,
        request: bytes,
        sources: Sequence[QuerySource],
        limits: tuple[int, int, float],
        host: object,
    ) -> list[bytes]:
        """Run a statement without the interpreter's lock, and return serialised replies.

        `request` is a `RunQueryRequest`, for its parameters and `type_match`. `limits` is the most
        rows, bytes and seconds. `host` is a `services.query.host.Host`.
        """

@final
class Renaming:
    """What renaming would do to some stored notes, worked out across cores.

    `names` is the kind (tag, field, verb or type), the old name and the new one.
    """

    # An `ImportNotesRequest` with the notes that change.
    batch: bytes
    locked: list[int]
    failed: list[tuple[int, str]]
    # The notes of the batch whose frontmatter now lists the new tag twice.
    with_repeats: list[int]

    def __new__(
        cls,
        graph: Graph,
        rules: Rules,
        ids: Sequence[int],
        names: tuple[str, str, str],
        ignore_lock: bool,
    ) -> Renaming: ...

@final
class GraphImport:
    """Files of nodes and edges as batches of notes. A file that cannot be used at all raises.

    A file is its path, its format (csv, jsonl or graphml), whether it holds edges, and the type or
    verb of rows that give none. `columns` renames columns before they are read. `defaults` are
    the verb of an edge that has no other, the category of a node's `observations`, and the folders
    that give a type.
    """

    def __new__(
        cls,
        files: Sequence[tuple[str, str, bool, str]],
        *,
        delimiter: str | None,
        columns: Sequence[tuple[str, str]],
        has_labels: bool,
        overwrites: bool,
        defaults: tuple[str, str, Sequence[str]],
    ) -> GraphImport: ...
    def __len__(self) -> int: ...
    def next_batch(self, max_bytes: int, max_files: int) -> tuple[bytes, int] | None:
        """As `Scan.next_batch`."""

    def report(self) -> tuple[list[tuple[int, int, str]], int, dict[str, int], int]:
        """The first failed rows as (file, line, cause), their number, notices, and the edges.

        A notice has how often it applies, or zero if that says nothing.
        """

    def places(self, paths: set[str]) -> dict[str, tuple[int, int]]:
        """The file and line that each of these notes was made from."""

@final
class GraphExport:
    """The replies of `ExportGraph`, kept in temporary files until all columns are known.

    `only` has the relationships to keep, as (from_id, to_id, type).
    """

    def __new__(cls, only: set[tuple[str, str, str]] | None) -> GraphExport: ...
    def add(self, replies: Sequence[bytes]) -> None:
        """Take some serialised replies."""

    def write(self, format: str, paths: Sequence[str]) -> tuple[int, int]:
        """Write the file, or for CSV those of nodes and of edges. Returns how many of each."""

def export_graph(
    graph: Graph,
    source: QuerySource,
    ids: tuple[Sequence[int], Sequence[int], Sequence[int] | None],
    times: tuple[int | None, int],
    step: tuple[int, int],
) -> tuple[list[bytes], int]:
    """The next replies of `ExportGraph`, and how many of the ids they cover.

    `ids` is the notes to read, for the past every id, and the only notes wanted. `times` is the
    past revision and the valid time. `step` is the replies' revision, and about how many bytes.
    """
