"""What a running statement asks of the service: whether to stop, and the search index."""

import re
from collections import Counter
from collections.abc import Sequence

from notelith import _native
from notelith.core import limits
from notelith.core.errors import invalid
from notelith.core.names import id_number
from notelith.engine.view import View
from notelith.services.search.hits import find_hits
from notelith.v1.search_service_pb2 import SEARCH_MODE_KEYWORD, SearchRequest

# A note's id, its score, a snippet, and the snippet's line.
Found = tuple[int, float, str, int]

_WORD = re.compile(r"\w{3,}")
# Where a name is no mention that could become a link: frontmatter, code, links, tags and keys.
_NOT_PROSE = re.compile(
    r"\A\ufeff?(?P<fence>---|\+\+\+)\r?\n(?s:.*?)^(?:(?P=fence)|\.\.\.)"
    r"|^ *```(?s:.*?)(?:^ *```|\Z)|`[^`\n]*`"
    r"|\[\[[^\[\]\n]*\]\]|\[[^\[\]\n]*\]\([^()\n]*\)|https?://\S+"
    r"|(?<!\S)#[\w/-]+|(?<![\w-])[\w-]+::|^[ \t]*[-*] \[[^\[\]\n]*\]",
    re.MULTILINE,
)
# A note is compared by this many of its words, the commonest first.
_LIKENESS_WORDS = 48
_SNIPPET_MARGIN = 100
_MOST_NOTICES = 20


class Host:
    """The engine calls these methods by name."""

    def __init__(self, view: View, sources: Sequence[str], *, is_past: bool) -> None:
        self._view, self._sources, self._is_past = view, sources, is_past
        self.notices: list[str] = []

    def check(self) -> None:
        """Raise if the call has been cancelled, or its deadline has passed."""
        self._view.call.check_deadline()

    def search(self, text: str, limit: int) -> list[Found]:
        """The notes that best fit a text, as the Search RPC ranks them."""
        return self._hits(SearchRequest(query=text, limit=_checked(limit)))[0]

    def similar(self, id: int, limit: int) -> list[Found]:
        """The other notes that best fit a note's title and commonest words."""
        prose = " ".join([self._view.note(id).title, *_native.passages(self._view.graph, id)])
        counts = Counter(_WORD.findall(prose.lower()))
        words = " ".join(word[:40] for word, _ in counts.most_common(_LIKENESS_WORDS))
        limit = _checked(limit)
        hits, _ = self._hits(SearchRequest(query=words, limit=limit + 1, ignore_graph=True))
        return [hit for hit in hits if hit[0] != id][:limit]

    def mentions(self, id: int) -> list[Found]:
        """The other notes whose prose has a note's title or an alias as whole words."""
        note, found = self._view.note(id), dict[int, Found]()
        for name in filter(str.strip, [note.title, *note.aliases]):
            request = SearchRequest(
                query='"' + name.replace('"', " ") + '"',
                limit=limits.ALL["search_hits"],
                mode=SEARCH_MODE_KEYWORD,
                ignore_graph=True,
            )
            hits, truncated = self._hits(request)
            if truncated:
                self._tell(f"only the best {len(hits):,} notes with `{name}` were looked at")
            # The index matches stems, so the text has the last word.
            spaced = r"\s+".join(map(re.escape, name.split()))
            exact = re.compile(rf"(?<!\w){spaced}(?!\w)", re.IGNORECASE)
            for other, score, _, _ in hits:
                if other != id and other not in found:
                    text = self._view.note(other, content=True).content
                    prose = _NOT_PROSE.sub(lambda found: "\0" * len(found[0]), text)
                    if match := exact.search(prose):
                        line = text.count("\n", 0, match.start()) + 1
                        found[other] = other, score, _around(text, match), line
        return list(found.values())

    def _hits(self, request: SearchRequest) -> tuple[list[Found], bool]:
        if self._is_past:
            raise invalid("as_of", "cannot be used with a search, whose index has no past")
        self.check()
        request.sources.extend(self._sources)
        reply = find_hits(self._view, request)
        for notice in reply.notices:
            self._tell(notice)
        hits = [(id_number(hit.id) or 0, hit.score, hit.snippet, hit.line) for hit in reply.hits]
        return hits, reply.truncated

    def _tell(self, notice: str) -> None:
        if notice not in self.notices and len(self.notices) < _MOST_NOTICES:
            self.notices.append(notice)


def _checked(limit: int) -> int:
    limits.check("search_hits", limit, "the number of hits")
    return limits.clamped("limit", limit, limits.DEFAULT_SEARCH_HITS, "search_hits")


def _around(text: str, match: re.Match[str]) -> str:
    """The match with the nearest part of its line."""
    before = text[max(match.start() - _SNIPPET_MARGIN, 0) : match.start()]
    after = text[match.end() : match.end() + _SNIPPET_MARGIN]
    return (before.rpartition("\n")[2] + match[0] + after.partition("\n")[0]).strip()
