"""Compare how Notelith and Basic Memory read folders of notes. No folder is changed.

Exits with 1 for a difference that docs/moving-from-basic-memory.md does not list.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from difflib import SequenceMatcher
from pathlib import Path, PurePosixPath
from typing import Any

from basic_memory_rules import Difference, explain

from notelith.embedded import EmbeddedCaller
from notelith.v1.note_service_pb2 import File, GetNoteRequest, GetNoteResponse, ImportNotesRequest
from notelith.v1.parsed_note_pb2 import LinkForm, ParsedNote, Relation, Span

sys.path.append(str(Path(__file__).resolve().parent.parent))
from bench.peers import basic_memory as peer

_LIST_ITEM = re.compile(r"[\s>]*(?:[-*+]|\d+[.)])\s")
_CODE_OR_HIDDEN = re.compile(
    r"(`+).*?\1|(?P<hidden><!--.*?-->|%%.*?%%|\$\$.*?\$\$|\$[^\s$][^\n$]*(?<!\s)\$)", re.DOTALL
)


class Note:
    """A note's bytes, and how Notelith reads them."""

    def __init__(self, path: str, data: bytes, parsed: ParsedNote) -> None:
        self.path, self.data, self.parsed = path, data, parsed
        self.text = data.decode(errors="replace").replace("\r\n", "\n")
        self.lines = self.text.split("\n")

    def source(self, span: Span) -> str:
        return self.data[span.start : span.end].decode(errors="replace").replace("\r\n", "\n")

    def written(self, link: Relation) -> str:
        """The target as Basic Memory would give it."""
        if link.form == LinkForm.LINK_FORM_MARKDOWN:
            return link.target if link.target.startswith(("/", "./", "../")) else f"./{link.target}"
        return _one_line(self.source(link.span).removeprefix("!")[2:-2]).replace("::", "/", 1)

    def places(self, text: str) -> Iterator[tuple[str, set[str]]]:
        """Each line that holds the text, and what is true there. Basic Memory gives no lines."""
        hidden = [m.span() for m in _CODE_OR_HIDDEN.finditer(self.text) if m["hidden"]]
        body = len(self.source(self.parsed.frontmatter_span))
        typed = {link.line for link in self.parsed.relations if link.tags}
        for found in re.finditer(re.escape(text), self.text):
            at = found.start()
            number = self.text.count("\n", 0, at) + 1
            line = self.lines[number - 1]
            yield (
                line,
                _facts(
                    ("hidden", any(start <= at < end for start, end in hidden)),
                    ("in frontmatter", at < body),
                    ("list item", _LIST_ITEM.match(line)),
                    ("typed relation", number in typed),
                ),
            )

    def names(self) -> set[str]:
        """The letters and digits of each name that the note answers to."""
        folders = PurePosixPath(self.path).with_suffix("").parts
        suffixes = ("".join(folders[start:]) for start in range(len(folders)))
        permalink = self.parsed.permalink
        given = (self.parsed.title, permalink, permalink.partition("/")[2], *self.parsed.aliases)
        return {_letters(name) for name in (*suffixes, *given)}


def _facts(*pairs: tuple[str, object]) -> set[str]:
    return {fact for fact, holds in pairs if holds}


def _one_line(text: str) -> str:
    return re.sub(r"\s*\n[\s>]*", " ", text.strip())


def _letters(name: str) -> str:
    name = re.sub(r"^memory://(main/)?|\.md$", "", name)
    return re.sub(r"[\W_]", "", name.casefold())


def _only_theirs(note: Note, field: str, theirs: Any, text: str, facts: set[str]) -> Difference:
    """The statement at the first of its possible places that a rule explains, else at the last."""
    difference = Difference(note.path, field, None, theirs, facts=frozenset(facts))
    for line, there in note.places(text):
        difference = difference._replace(text=line, facts=frozenset(facts | there))
        if explain(difference):
            break
    return difference


def _fields(note: Note, theirs: dict[str, Any], facts: set[str]) -> Iterator[Difference]:
    parsed = note.parsed
    keys = {entry.key for entry in parsed.frontmatter}
    facts = facts | _facts(
        ("untyped", not parsed.type_declared),
        ("slug key", "slug" in keys and "permalink" not in keys),
    )
    ours = (parsed.title, parsed.type, list(parsed.tags), parsed.permalink)
    for field, value in zip(("title", "type", "tags", "permalink"), ours, strict=True):
        if value != theirs[field]:
            yield Difference(note.path, field, value, theirs[field], facts=frozenset(facts))


def _observations(note: Note, theirs: list[list[Any]], facts: set[str]) -> Iterator[Difference]:
    left, unmatched = list(theirs), []
    for observation in note.parsed.observations:
        text = note.source(observation.span)
        category = observation.category if re.match(r"\[\s*[^]\d\s]|\[[^]:]+\]", text) else ""
        ours = [category, observation.content, list(observation.tags), observation.context]
        if ours in left:
            left.remove(ours)
        else:
            unmatched.append((ours, text))
    for ours, text in unmatched:
        same = (o for o in left if o[0] == ours[0] and o[1].partition("\n")[0] in text)
        if not (other := next(same, None)):
            yield Difference(note.path, "observation", ours, None, text)
            continue
        left.remove(other)
        if ours[1::2] != other[1::2]:
            yield Difference(note.path, "content", ours[1::2], other[1::2], text)
        if ours[2] != other[2]:
            yield Difference(note.path, "hashtags", ours[2], other[2], text)
    for other in left:
        yield _only_theirs(note, "observation", other, other[1].partition("\n")[0], facts)


def _link_facts(link: Relation, text: str) -> set[str]:
    return _facts(
        ("in frontmatter", link.form == LinkForm.LINK_FORM_FRONTMATTER or not link.span.end),
        ("markdown", link.form == LinkForm.LINK_FORM_MARKDOWN),
        ("inferred", link.inferred),
        ("tag", link.form == LinkForm.LINK_FORM_TAG),
        (
            "label first",
            link.label and re.match(rf"!?\[\[\s*{re.escape(link.label)}\s*\\?\|", text),
        ),
    )


def _relations(note: Note, theirs: list[list[str]], facts: set[str]) -> Iterator[Difference]:
    links, body = note.parsed.relations, note.parsed.frontmatter_span.end
    left = {at: [v, _one_line(target), c] for at, (v, target, c) in enumerate(theirs)}
    # Both list links in the order of the text. Basic Memory reads frontmatter for links only when
    # it takes it for body.
    written = [
        note.written(r) if r.span.start >= body or "damaged" in facts else None for r in links
    ]
    matcher = SequenceMatcher(None, written, [other[1] for other in left.values()], autojunk=False)
    runs = matcher.get_matching_blocks()
    partners = {run.a + step: left.pop(run.b + step) for run in runs for step in range(run.size)}
    pairs = [(link, partners.get(at)) for at, link in enumerate(links)]
    for link, other in pairs:
        text, line = note.source(link.span), note.lines[link.line - 1]
        before = note.source(Span(end=link.span.start)).rpartition("\n\n")[2]
        here = facts | _link_facts(link, text)
        here |= _facts(
            ("in frontmatter", link.span.start < body),
            ("after open brackets", before.count("[[") > before.count("]]")),
        )
        difference = Difference(
            note.path, "link", [link.type, link.target], None, line, frozenset(here)
        )
        if other is None:
            yield difference
            continue
        if [link.type, link.context] != other[::2]:
            yield difference._replace(
                field="verb", ours=[link.type, link.context], theirs=other[::2]
            )
        if link.target != other[1]:
            yield difference._replace(field="target", ours=link.target, theirs=other[1], text=text)
    for other in left.values():
        path = other[1].removeprefix("./")
        definition = re.search(rf"(?m)^\[([^]]+)\]: <?(\./)?{re.escape(path)}", note.text)
        is_named = definition and f"[[{definition[1].lower()}]]" in note.text.lower()
        here = facts | _facts(("defines a wikilink", is_named))
        yield _only_theirs(note, "link", other, re.split(r"[ /]", path)[0], here)


def _edges(notes: dict[str, Note], edges: Iterable[peer.Edge]) -> Iterator[Difference]:
    """Compares what each link that both found is bound to."""
    names = {path: note.names() for path, note in notes.items()}
    for edge in edges:
        note = notes[edge.path]
        links = (r for r in note.parsed.relations if note.written(r) == _one_line(edge.target))
        if not (link := next(links, None)):
            continue
        bound = link.target_note.path or None
        if bound != edge.bound:
            text = note.source(link.span)
            fits = {path for path in names if _letters(link.target) in names[path]}
            facts = _link_facts(link, text) | _facts(
                ("its name", bound in fits),
                ("by label", not bound and _letters(link.label) in names.get(edge.bound or "", ())),
                ("shared name", len(fits) > 1 and {bound, edge.bound} <= {None, *fits}),
            )
            yield Difference(edge.path, "edge", bound, edge.bound, text, frozenset(facts))


def _read(folder: Path, paths: Iterable[str], store: Path) -> dict[str, Note]:
    files = {path: (folder / path).read_bytes() for path in paths}
    batches = (
        ImportNotesRequest(files=[File(path=path, data=data)]).SerializeToString()
        for path, data in files.items()
    )
    with closing(EmbeddedCaller(store, "compare")) as caller:
        replies = list(caller.import_batches(batches))
        return {
            path: Note(
                path, data, caller.call("GetNote", GetNoteRequest(ref=path), GetNoteResponse).parsed
            )
            for (path, data), reply in zip(files.items(), replies, strict=True)
            if reply.created
        }


def differences(python: Path, folder: Path, *, edges: bool) -> Iterator[Difference]:
    theirs = peer.parse(python, folder)
    with tempfile.TemporaryDirectory() as scratch:
        notes = _read(folder, theirs, Path(scratch, "store"))
        for path, other in theirs.items():
            if not (note := notes.get(path)):
                yield Difference(path, "note", None, other.get("error", "read"))
            elif "error" in other:
                is_number = any(entry.key.isdigit() for entry in note.parsed.frontmatter)
                facts = _facts(("number as key", is_number))
                yield Difference(path, "note", "read", other["error"], facts=frozenset(facts))
            else:
                facts = _facts(("damaged", "malformed" in other["frontmatter"].lower()))
                yield from _fields(note, other, facts)
                yield from _observations(note, other["observations"], facts)
                yield from _relations(note, other["relations"], facts)
        if edges:
            imported = peer.import_copy(python, folder, Path(scratch))
            yield from _edges(notes, (edge for edge in imported.edges if edge.path in notes))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="the Python that has basic-memory installed")
    parser.add_argument("folders", type=Path, nargs="+", metavar="folder")
    parser.add_argument(
        "--no-edges",
        action="store_true",
        help="leave out link resolution, for which Basic Memory imports a few notes a second",
    )
    parser.add_argument("--list", action="store_true", help="print the known differences too")
    arguments = parser.parse_args()
    unexplained = 0
    for folder in arguments.folders:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")
        print(folder)
        counts: Counter[str] = Counter()
        for d in differences(arguments.python, folder, edges=not arguments.no_edges):
            name = explain(d)
            counts[name or "UNEXPLAINED"] += 1
            unexplained += not name
            if arguments.list or not name:
                sides = f"Notelith {d.ours!r}, Basic Memory {d.theirs!r}"
                print(f"  {name or 'UNEXPLAINED'}: {d.path}: {d.field}: {sides}")
        for name, count in counts.most_common():
            print(f"{count:8,}  {name}")
    return 1 if unexplained else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except peer.PeerError as error:
        sys.exit(str(error))
