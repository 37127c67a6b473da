"""What speakers say of themselves, found by the pack's `phrases`. In doubt, it finds nothing."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from notelith.core.times import DAY_MS, spelt
from notelith.schema.ontology import Ontology
from notelith.services.memory.episodes import Candidate, Episode
from notelith.services.memory.extractors import english, sentences, stances
from notelith.services.memory.extractors.phrase_book import PhraseBook, Template, book_of
from notelith.services.memory.extractors.stances import MENTION, STATE, Timing
from notelith.services.memory.extractors.utterances import CAPITAL, REPEATED, Utterance
from notelith.services.memory.layout import Memory, fold, tidy
from notelith.services.memory.sanitiser import CORRECT, END

# A line of a transcript is not the speaker's own statement.
_LABEL = re.compile(r"([^\W\d_]+(?: [^\W\d_]+)?): ")
# The name may go on: a number, the rest of a name after an initial, or a mark that is no letter.
_CUT_SHORT = re.compile(
    r" \d[\d.]*+(?! ?(?:years?|months?|weeks?|days?|m[gl]|mcg|iu|times)\b)|(?<=\b[A-Z])\.|[+#/]| &"
)
# "Trinidad and Tobago" is one name, and "Faro and Porto" two.
_PAIRED = re.compile(r"=and (?:\+\S+ )*(?:\^\S+ )+(?:\.|$)")
_NOUN = re.compile(r"[_~](?!area |region |suburbs )")
_OBJECT = re.compile(r"[_~^]|=(?:my|our|your|the|this|that|some|it|an?(?! _lot)) ")
_BLANK = re.compile(r"\{(\w+)\}")
_PHONE_DIGITS = 7
# A change that is told within this long of it is taken to hold as it is told, too.
_RECENT_MS = 400 * DAY_MS


@dataclass(slots=True)
class _Match:
    """A template that a sentence states, with the candidates that it gives."""

    name: str
    tells: str
    # The number of its sentence, and of its first token.
    place: tuple[int, int]
    candidates: list[Candidate]


def extract(memory: Memory, episode: Episode) -> Iterator[Candidate]:
    """Yield candidates for the speaker's own statements that match one of the pack's phrases."""
    ontology, book = memory.ontology, book_of(memory.ontology)
    speaker = episode.speaker or ontology.speakers[episode.lane]
    text = unicodedata.normalize("NFC", episode.text)
    if not (speaker and book.fitting(text) and _has_match(book, text)):
        return
    found: list[_Match] = []
    for number, (_, sentence) in enumerate(sentences.own_sentences(text)):
        label = _LABEL.match(sentence)
        is_others = label and label[1].istitle() and label[1].lower() != speaker.lower()
        if label and is_others and label[1].lower() not in english.words("own_label"):
            continue
        if fitting := book.fitting(sentence):
            reader = _Reader(ontology, Utterance(sentence), speaker, episode.time)
            for template in fitting:
                found += reader.matches(template, number)
    if found:
        yield from _agreeing(ontology, sorted(found, key=lambda match: match.place))


def _has_match(book: PhraseBook, text: str) -> bool:
    """Whether any template fits, whoever said it. Few turns get past this, to be read with care."""
    for sentence in sentences.split(text):
        if fitting := book.fitting(sentence):
            said = Utterance(sentence)
            if any(next(template.finditer(said), None) for template in fitting):
                return True
    return False


class _Reader:
    """Matches templates in one sentence."""

    def __init__(self, ontology: Ontology, said: Utterance, speaker: str, now: int) -> None:
        self._ontology, self._book = ontology, book_of(ontology)
        self._said, self._speaker, self._now = said, speaker, now
        # The tokens of the lists that templates have taken.
        self._listed: set[int] = set()

    def matches(self, template: Template, sentence: int) -> Iterator[_Match]:
        said, phrase = self._said, template.phrase
        tells = phrase.get("tells", STATE)
        for found in template.finditer(said):
            everything = said.words(0, len(said.tokens))
            if any(self._book.holds(name, everything) for name in phrase.get("unless", ())):
                return
            first, stop = said.index(found.start()), said.index(found.end())
            values = {b.label: self._value(found, b.label, b.kind) for b in template.blanks}
            # "I am fluent in Polish and Czech" does not also say "I am Czech".
            is_item = said.tokens[first].mark == REPEATED and first in self._listed
            if is_item or None in values.values():
                continue
            items, end = self._items(template, found.end())
            self._listed.update(range(stop, stop := said.index(end)))
            when = stances.timing(said, first, stop, tells, self._now)
            if items is None or not when or not stances.is_stated(said, first, stop, tells):
                continue
            filled = {label: value for label, value in values.items() if value}
            each = [
                filled,
                *(filled | {template.last_blank.label: i} for i in items if template.last_blank),
            ]
            given = [c for one in each for c in self._given(template, one, when)]
            if denied := template.last_blank and template.denied_item.match(said.stream, end):
                given += self._denials(template, denied)
                stop = said.index(denied.end())
            if english.pattern("slip").match(said.words(0, first)):
                given = [
                    c | {"action": CORRECT} if "slot" in c and "action" not in c else c
                    for c in given
                ]
            quote = said.text(first, stop)
            yield _Match(
                phrase["name"], tells, (sentence, first), [c | {"quote": quote} for c in given]
            )

    def _value(self, found: re.Match[str], group: str, kind: str) -> str | None:
        """What stands in a blank. It is empty if that is absent, and None if it is in doubt."""
        if found[group] is None:
            return ""
        said = self._said
        first, stop = said.index(found.start(group)), said.index(found.end(group))
        text = tidy(said.text(first, stop))
        is_cut = text[0].isalpha() and _CUT_SHORT.match(said.sentence, said.tokens[stop - 1].end)
        goes_on = found.end(group) == found.end() and self._goes_on(first, stop, found.end())
        if is_cut or goes_on or self._book.is_excluded(kind, said.words(first, stop)):
            return None
        return None if kind == "phone" and sum(map(str.isdigit, text)) < _PHONE_DIGITS else text

    def _goes_on(self, first: int, stop: int, offset: int) -> bool:
        """Whether a value only starts what is meant: "the Dublin office", "running my studio"."""
        said, last = self._said, self._said.tokens[stop - 1]
        if last.mark == CAPITAL:
            return said.words(first - 1, first) == "the" and bool(_NOUN.match(said.stream, offset))
        return last.word.endswith("ing") and bool(_OBJECT.match(said.stream, offset))

    def _items(self, template: Template, end: int) -> tuple[list[str] | None, int]:
        """The further values of a list in the last blank, and its end. None if it is in doubt."""
        if not (blank := template.last_blank):
            return [], end
        slots = [given["slot"] for given in template.phrase["gives"] if "slot" in given]
        is_single = any(s in self._ontology.slots and self._ontology.is_singular(s) for s in slots)
        if is_single or not template.phrase.get("lists", template.phrase.get("tells") != MENTION):
            is_paired = template.phrase.get("tells") != MENTION and _PAIRED.match(
                self._said.stream, end
            )
            return None if is_paired else [], end
        items, taken, at = list[str](), (0, end), end
        while (more := template.next_item.match(self._said.stream, at)) and (
            item := self._value(more, "item", blank.kind)
        ):
            items.append(item)
            at = more.end()
            # What follows a comma may be a remark, unless the list goes on to an "and".
            taken = (len(items), at) if more["last"] or len(items) > 1 else taken
        return items[: taken[0]], taken[1]

    def _given(
        self, template: Template, values: dict[str, str], when: Timing
    ) -> Iterator[Candidate]:
        values = values | {"speaker": self._speaker}
        for given in template.phrase["gives"]:
            filled = {k: _BLANK.sub(lambda b: values.get(b[1], "\0"), v) for k, v in given.items()}
            # An optional blank that is absent takes with it what cannot do without it.
            candidate = {key: value for key, value in filled.items() if "\0" not in value}
            optional = {"sub_kind", "replaces", *(["value"] * (given.get("action") == END))}
            if not filled.keys() - candidate.keys() <= optional:
                continue
            if when.start == self._now or "entity" in candidate:
                yield candidate
                continue
            yield candidate | {
                "valid_to" if candidate.get("action") == END else "valid_from": spelt(when.start)
            }
            # Or else it would yield to whatever was said between that date and now.
            if "slot" in candidate and self._now - when.latest < _RECENT_MS:
                yield candidate

    def _denials(self, template: Template, denied: re.Match[str]) -> Iterator[Candidate]:
        assert template.last_blank
        value = self._value(denied, "item", template.last_blank.kind)
        for given in template.phrase["gives"] if value else ():
            if given.get("value") == f"{{{template.last_blank.label}}}" and "action" not in given:
                yield {
                    "subject": self._speaker,
                    "slot": given["slot"],
                    "value": value,
                    "action": END,
                }


def _agreeing(ontology: Ontology, matches: list[_Match]) -> Iterator[Candidate]:
    """The candidates of the matches that nothing else in the event overrules, each once."""
    needs = {each["name"]: each.get("after", ()) for each in ontology.pack.section("phrases")}

    def follows(match: _Match, other: _Match) -> bool:
        is_near = match.place[0] - other.place[0] <= 1
        return other.name in needs[match.name] and other.place < match.place and is_near

    matches = [m for m in matches if not needs[m.name] or any(follows(m, e) for e in matches)]

    def overrules(other: _Match, theirs: Candidate, match: _Match, own: Candidate) -> bool:
        if own.get("slot", "") != theirs.get("slot") or "action" in own or other is match:
            return False
        if theirs.get("action") == END:
            # "My dog Rex died" mentions the pet that it ends.
            is_same = fold(theirs.get("value", "")) == fold(own["value"])
            return is_same and (match.tells == MENTION or match.place <= other.place)
        is_rival = own["slot"] in ontology.slots and ontology.is_singular(own["slot"])
        is_rival &= fold(own["value"]) != fold(theirs["value"]) and "action" not in theirs
        return (
            is_rival
            and match.place < other.place
            and own.get("valid_from") == theirs.get("valid_from")
        )

    said = [(match, each) for match in matches for each in match.candidates if "slot" in each]
    seen: set[tuple[tuple[str, str], ...]] = set()
    for match in matches:
        lost = [c for c in match.candidates if any(overrules(m, e, match, c) for m, e in said)]
        # The relations that came with a fact go with it.
        for each in (c for c in match.candidates if not lost or ("slot" in c and c not in lost)):
            key = tuple(
                sorted((k, fold(v)) for k, v in each.items() if k not in ("quote", "sub_kind"))
            )
            if key not in seen:
                seen.add(key)
                yield each
