"""A pack's phrases, compiled to patterns over the tokens of an `Utterance`."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any

from notelith.schema import templates
from notelith.schema.ontology import Ontology
from notelith.schema.templates import Blank, Choice, Listed, Part, Words
from notelith.services.memory.extractors import english
from notelith.services.memory.extractors.utterances import Utterance, plain_words
from notelith.services.memory.extractors.word_sieve import WordSieve

# These use the marks of `utterances`.
_CONTENT = r"[_~^#]\S+ "
_REPEATED = r"(?:\+\S+ )*"
_MONTH = (
    r".(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?) "
)
_DAY = r"#\d\d?(?:st|nd|rd|th)? "
_YEAR = r"(?:(?:\., )?#(?:19|20)\d\d )?"
_SEPARATOR = (
    # An aside on the item before, as in "Noor (7) and Idris".
    r"(?:\.\( (?:[^.]\S* ){1,3}\.\) )?"
    rf"(?:(?:\., {_REPEATED})?(?P<last>=and |\.& |.plus |=as =well =as )|\., ){_REPEATED}"
    r"(?:=a _little (?:_bit =of )?|=a _bit =of |=some |=the |=an? |=to |=for |_basic |.fluent )?"
)


def clause_end() -> str:
    """A pattern that looks ahead for the end of a clause."""
    return rf"(?=\.|$|#|.{english.choice('clause_end')} )"


def _built_in(kind: str, *, is_last: bool) -> str:
    joiners = rf"(?:.{english.choice('name_joiner')} (?:(?<=of )=the )?)*"
    return {
        # A possessive that ends its clause is part of the name, as in McDonald's.
        "name": rf"\^\S+ (?:{joiners}\^\S+ ){{0,5}}+(?:='s (?=\.|$|=(?:as|in|on|and|but|since) ))?",
        "lower_name": r"(?:_(?:new|north|south|east|west) )?(?:~\S+ ){1,3}+"
        r"(?:_(?:city|town|bank|hospital) )?" + "(?![_~^#])" * is_last,
        "words": rf"(?:{_CONTENT}){{1,3}}" + ("+(?![_~^#])" if is_last else "?"),
        "number": r"#\d+ ",
        "age": r"(?:.\w+-(?:year|month)-old |[#=_]\w+ _(?:year|month) _old |#\d\d(?:[fm]|yo) )",
        "money": r"(?:\.[$€£] )?#\S+ (?:\., #\d{3} )?"
        r"(?:.(?:dollars|euros|pounds|kr|bucks|[$€£]) )?",
        "dose": r"(?:#[\d.]+(?:mg|mcg|ml|iu) |#[\d.]+ .(?:mg|mcg|ml|iu|milligrams|units) )",
        "zone": r"(?:.(?:europe|america|asia|africa|australia|pacific)/\S+ "
        r"|.(?:utc|gmt)(?:-\d+ | \.\+ #\d+ ))",
        "email": r"@\S+ ",
        "phone": r"(?:\.\+ )?(?:\.\( )?#\d[\d.-]* (?:#\d[\d.-]* |\.[()-] (?=#|\.\( ))*+",
        "date": rf"(?:{_DAY}(?:=of )?{_MONTH}{_YEAR}|{_MONTH}(?:=the )?{_DAY}{_YEAR}"
        r"|#\d{1,4}[-/.]\d\d?(?:[-/.]\d{1,4})? )",
    }[kind]


def _literal(text: str) -> str:
    words = [word for word in plain_words(text) if word not in english.words("filler")]
    return "".join(f".{re.escape(word)} " + _REPEATED * (word in (",", "and")) for word in words)


@lru_cache(maxsize=4096)
def _telling_word(text: str) -> frozenset[str]:
    """The least common word of a text, or no word if all are fillers."""
    words = [text.lower()] if text.lstrip("*").isalpha() else plain_words(text)
    sets = (frozenset([word]) for word in words if word not in english.words("filler"))
    return min(sets, key=_commonness, default=frozenset())


def _commonness(words: frozenset[str]) -> int:
    return sum(len(word) < 3 or word in english.words("function_word") for word in words)


class Template:
    """One way of saying a phrase. Its pattern is compiled only once a sentence has its words."""

    def __init__(self, book: "PhraseBook", phrase: Mapping[str, Any], text: str) -> None:
        self._book, self.phrase = book, phrase
        self._parts = templates.parse(text)
        self.blanks = templates.blanks(self._parts)
        # A sentence must have a word of each set.
        self.needs = [found for part in self._parts if (found := book.need(part))]
        said = [part for part in self._parts if part != Words("$")]
        self.last_blank = said[-1] if isinstance(said[-1], Blank) else None

    def finditer(self, said: Utterance) -> Iterator[re.Match[str]]:
        """Its matches in a sentence's stream of tokens. Each blank is a group, by its label."""
        for found in self._pattern.finditer(said.stream):
            first = said.index(found.start())
            if self._parts[0] != Words("^") or said.opens_clause(first):
                yield found

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?<![^ ]){self._sequence(self._parts)}")

    @cached_property
    def next_item(self) -> re.Pattern[str]:
        """One more value for its last blank, as in a list. `last` is set after an "and"."""
        assert self.last_blank
        kind = self._book.kind(self.last_blank.kind, is_last=True)
        # Unless the phrase is about several, "and Ana lives in Porto" is another clause.
        end = (
            ""
            if self.phrase.get("lists")
            else rf"(?={clause_end()}|.(?:for|every|daily|at|with) |=\w+ly )"
        )
        # A verb, or whatever has an object, starts another statement.
        verb, verbs_object = (
            rf"[_~]{english.choice('predicate')} ",
            r"=an? (?!.(?:lot|bit|little) )",
        )
        return re.compile(rf"{_SEPARATOR}(?!{verb})(?P<item>{kind}){end}(?!{verbs_object})")

    @cached_property
    def denied_item(self) -> re.Pattern[str]:
        """The value that its last blank's takes the place of, as in "cashews, not peanuts"."""
        assert self.last_blank
        kind = self._book.kind(self.last_blank.kind, is_last=True)
        return re.compile(
            rf"(?:\.\S )?(?:=not |=instead =of )(?:=(?:in|at|to|for|an?) )?"
            rf"(?P<item>{kind}){clause_end()}"
        )

    def _sequence(self, parts: list[Part]) -> str:
        return "".join(map(self._part, parts))

    def _part(self, part: Part) -> str:
        match part:
            case Words("^"):
                return ""
            case Words("$"):
                return clause_end()
            case Words(text):
                return _literal(text)
            case Listed(name):
                return self._book.kind(name, is_last=False)
            case Blank(kind, label):
                return f"(?P<{label}>{self._book.kind(kind, is_last=part is self.last_blank)})"
            case _:
                return f"(?:{'|'.join(map(self._sequence, part.options))})"


class PhraseBook:
    """A pack's templates and word lists."""

    def __init__(self, ontology: Ontology) -> None:
        self._lists = {each["name"]: each for each in ontology.pack.section("word_lists")}
        self._entries = lru_cache(maxsize=None)(self._read_entries)
        self._list_need = lru_cache(maxsize=None)(self._find_list_need)
        self._categories: dict[str, list[Template]] = {}
        said = ((p, text) for p in ontology.pack.section("phrases") for text in p["say"])
        self._templates = [Template(self, phrase, text) for phrase, text in said]
        self._sieve = WordSieve([template.needs for template in self._templates])

    def says(self, category: Mapping[str, Any], said: Utterance) -> bool:
        """Whether a sentence fits one of the templates of a memory note's category."""
        if category["name"] not in self._categories:
            self._categories[category["name"]] = [
                Template(self, category, t) for t in category["say"]
            ]
        return any(next(each.finditer(said), None) for each in self._categories[category["name"]])

    def fitting(self, text: str) -> list[Template]:
        """The templates that a text has the words for, in the pack's order."""
        return [self._templates[place] for place in self._sieve.passing(text)]

    def _family(self, name: str) -> Iterator[str]:
        """A list's name, and those of the lists and built-in kinds that it includes."""
        pending, seen = [name], set[str]()
        while pending:
            if (name := pending.pop(0)) not in seen:
                seen.add(name)
                yield name
                pending += self._lists.get(name, {}).get("include", ())

    def _read_entries(self, name: str) -> frozenset[str]:
        texts = (
            self._lists[each].get("words", "") for each in self._family(name) if each in self._lists
        )
        return frozenset(entry for text in texts for entry in english.entries(text))

    def holds(self, name: str, words: str) -> bool:
        """Whether an entry of the list stands among these words."""
        every = words.split()
        runs = (" ".join(every[at : at + n]) for at in range(len(every)) for n in (1, 2, 3))
        return not self._entries(name).isdisjoint(runs)

    def is_excluded(self, kind: str, words: str) -> bool:
        """Whether a value has a word that its kind's `other_than` rules out."""
        return any(self.holds(n, words) for n in self._lists.get(kind, {}).get("other_than", ()))

    def need(self, part: Part) -> frozenset[str]:
        """The words of which a match of this part has one. Empty if it may have none."""
        if isinstance(part, Words):
            return _telling_word(part.text) if part.text not in "^$" else frozenset()
        if isinstance(part, Choice):
            needs = (filter(None, map(self.need, option)) for option in part.options)
            each = [min(own, key=_commonness, default=frozenset()) for own in needs]
            return frozenset().union(*each) if all(each) else frozenset()
        return self._list_need(part.name if isinstance(part, Listed) else part.kind)

    def _find_list_need(self, name: str) -> frozenset[str]:
        if any(each not in self._lists for each in self._family(name)):
            return frozenset()
        each = [_telling_word(entry) for entry in self._entries(name)]
        return frozenset().union(*each) if all(each) else frozenset()

    def kind(self, name: str, *, is_last: bool) -> str:
        """The pattern for a word list or a built-in kind of value."""
        own = self._lists.get(name, {})
        ordered = sorted(self._entries(name), key=lambda entry: (-len(entry), entry))
        listed = (
            rf"[a-z]{{3,}}{re.escape(e[1:])} " if e[0] == "*" else _literal(e)[1:] for e in ordered
        )
        options = [f".(?:{'|'.join(filter(None, listed))})"] if ordered else []
        options[:0] = (
            _built_in(n, is_last=is_last) for n in self._family(name) if n not in self._lists
        )
        found = f"(?:{'|'.join(options) or '(?!)'})"
        if before := own.get("before"):
            found = rf"(?:[_~^]\S+ ){{0,{before}}}{found}"
        if after := own.get("after"):
            found += rf"(?:[~^#]\S+ |_model ){{0,{after}}}"
        # "A nurse told me" and "my guitar teacher" go on to mean something else.
        return found + r"(?![_~^](?!\S+(?:ed|ing|s) ))" * (
            is_last and bool(ordered) and bool(before or after)
        )


@lru_cache(maxsize=16)
def book_of(ontology: Ontology) -> PhraseBook:
    """The phrases of a pack."""
    return PhraseBook(ontology)
