"""Plain statements in chat, found by the pack's `phrases`. In doubt, it finds nothing."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from notelith.schema.memory_sections import BLANK
from notelith.schema.ontology import Ontology
from notelith.services.memory import sentences
from notelith.services.memory.episodes import Candidate, Episode
from notelith.services.memory.layout import Memory

_WORD = re.compile(
    r" ?((?:St|Mt|Dr|Mr|Mrs|Ms)\.|&(?= )|[^\W_]+(?:[-&.][^\W_]+|['’](?!s\b)[^\W_]+)*)"
)
_NAME_WORDS = 6
_SPACES = re.compile(r"[^\S\n\r]+")
_JOINERS = re.compile("&|am|da|das|de|del|den|der|di|do|dos|du|im|la|le|of|sur|the|upon|van|von|y")
# These have a capital only where they start a sentence, or always, and are nobody's name.
_NO_NAMES = frozenset(
    [
        "i",
        "i'm",
        "i’m",
        "i've",
        "i’ve",
        "i'll",
        "i'd",
        "he",
        "she",
        "it",
        "they",
        "this",
        "that",
        "there",
        "here",
        "who",
        "a",
        "an",
        "and",
        "but",
        "so",
        "yes",
        "also",
        "well",
        "today",
        "tomorrow",
        "yesterday",
        "now",
        "meet",
        "oh",
        "hi",
        "actually",
        "anyway",
        "apparently",
        "btw",
        "fyi",
        "hello",
        "hey",
        "honestly",
        "luckily",
        "ok",
        "okay",
        "sadly",
        "technically",
        "yeah",
        "christmas",
        "easter",
        "monday",
        "tuesday",
        "wednesday",
        "thursday",
        "friday",
        "saturday",
        "sunday",
    ]
)
# What follows takes the statement back, or makes it one of several.
_QUALIFIED = re.compile(
    r"['’]s?(?:\W|$)|-| in.law|,? (?:or|until|till|no more|no longer|anymore)\b", re.IGNORECASE
)
# The name may go on: a number, the rest of a name after an initial, or a mark that is no letter.
_CUT_SHORT = re.compile(r" \d|(?<=\b[A-Z])\.|[+#/]| &")
# "Trinidad and Tobago" is one name, and "Faro and Porto" two.
_PAIRED = re.compile(r" and [A-Z]\w+(?: [A-Z]\w+)*(?:[,;.!]|$)")
_LIST = re.compile(r"((?:, [^\W\d_]+(?: [^\W\d_]+)?)*),? and ([^\W\d_]+)[.!]*$")
# In "I gave my son Lego", the name is the gift's.
_GIVING = re.compile(
    r"\b(?:g[ai]ve|giving|buy|buying|bought|get|getting|got|teach|teaching|taught|sen[dt]|sending"
    r"|show|showed|showing|read|reading|ma[dk]e|owe) $",
    re.IGNORECASE,
)
_GIFT = re.compile(r" (?:an?|the|some|my|his|her)\b")
# A line of a transcript, or an instruction, is not the speaker's own statement.
_LABEL = re.compile(r"([^\W\d_]+(?: [^\W\d_]+)?): ")
_OWN_LABELS = frozenset(["me", "user", "update", "news", "note", "ps", "fyi", "btw", "correction"])
_CLAUSE_END = re.compile(
    r"[,;:.!()\0]|\s(?:and|but|so|at|in|on|for|from|with|since|because|which|now|too)\b(?!-)|$"
)
_STATEMENT_END = re.compile(r"[,;:.!]|$| (?:and|but|so)\b")
# "My sister, Ana, …" names her. "With my sister, Ana left" and "my sister is French" do not.
_BEFORE_A_NAME = re.compile(r",(?= \w+(?: \w+)?(?:[.!]|$|, (?![A-Z]|and )))| is (?:called|named)")
_WORDS = re.compile(r"[^\W_]+(?:[ -][^\W_]+){0,2}")
_VAGUE_START = re.compile(r"(?:the|this|that|it|them|my|your|a|an|no\w*|any\w*|some\w*|every\w*)\b")
# A move that is dated is not one of the day on which it is told.
_DATED = re.compile(
    r"\b(?:ago|when|once|used to|back|until|before|last|next|(?:19|20)\d\d"
    r"|as an? (?:baby|child|kid|boy|girl|teen\w*))\b",
    re.IGNORECASE,
)
_SINCE = re.compile(r",? (?:since|in) ((?:[A-Z][a-z]+ )?(?:19|20)\d\d)\W*$")


class _Phrase(NamedTuple):
    words: re.Pattern[str]
    blank: str
    leads: bool
    # It starts with "I", so its time is the time of the sentence.
    timed: bool
    # It gives only slots with many values, so a list may stand in its blank.
    lists: bool
    gives: Sequence[Mapping[str, str]]


@lru_cache(maxsize=16)
def _compiled(ontology: Ontology) -> tuple[re.Pattern[str], list[_Phrase]]:
    """Compile the pack's phrases, and a pre-filter for their first words in lower case."""
    found, starts = [], set[str]()
    for phrase in ontology.pack.section("phrases"):
        for template in phrase["say"]:
            words = BLANK.sub("", template).split()
            choices = ("|".join(map(re.escape, word.split("|"))) for word in words)
            body = " ".join(f"(?:{each})" for each in choices).replace("'", "['’]")
            starts.update(_WORDS.findall(words[0].lower().replace("-", "|")))
            blank, leads = BLANK.findall(template)[0], template.startswith("{")
            pattern = re.compile(rf"(?<![\w'’-]){body}\b", re.IGNORECASE)
            timed, gives = words[0].startswith("I"), phrase["gives"]
            slots = (ontology.slots.get(given.get("slot", "")) for given in gives)
            lists = timed and all(each and each.get("cardinality") != "one" for each in slots)
            lists &= not {"a", "an"} & {*words[-1].split("|")}
            found.append(_Phrase(pattern, blank, leads, timed, lists, gives))
    return re.compile(rf"\b(?:{'|'.join(sorted(starts))})\b"), found


def extract(memory: Memory, episode: Episode) -> Iterator[Candidate]:
    """Yield candidates for the speaker's own statements that match one of the pack's phrases."""
    speaker = episode.speaker or memory.ontology.speakers[episode.lane]
    starts, phrases = _compiled(memory.ontology)
    if not speaker or not starts.search(episode.text.lower()):
        return
    text = _SPACES.sub(" ", unicodedata.normalize("NFC", episode.text))
    for _, sentence in sentences.statements(text):
        label = _LABEL.match(sentence)
        if label and label[1].istitle() and label[1].lower() not in (speaker.lower(), *_OWN_LABELS):
            continue
        for phrase in phrases:
            for found in phrase.words.finditer(sentence):
                if filled := _filled(phrase, sentence, found):
                    yield from _candidates(phrase, sentence, speaker, *filled)


def _candidates(
    phrase: _Phrase, sentence: str, speaker: str, text: str, start: int, end: int
) -> Iterator[Candidate]:
    if _QUALIFIED.match(sentence, end) or sentences.DENIED.search(sentence, 0, start):
        return
    extra = {"quote": sentence[start:end]}
    if since := phrase.timed and _SINCE.match(sentence, end):
        extra = {"quote": sentence[start : since.end(1)], "valid_from": since[1]}
    elif phrase.timed and _DATED.search(sentence):
        return
    texts = [text]
    if phrase.lists and (more := _LIST.match(sentence, end)):
        items = [*more[1].split(", ")[1:], more[2]]
        if all(_name(e, 0) == e if phrase.blank == "name" else _is_plain(e) for e in items):
            texts, extra = texts + items, {"quote": sentence[start : more.end(2)]}
    for each in texts:
        values = {"{speaker}": speaker, f"{{{phrase.blank}}}": each}
        for given in phrase.gives:
            yield {key: values.get(value, value) for key, value in given.items()} | extra


def _is_plain(text: str) -> bool:
    """Whether a later item of a list names a thing."""
    is_phrase = _WORDS.fullmatch(text) and not _VAGUE_START.match(text)
    return bool(is_phrase) and not text.endswith(("ly", "more", "others"))


def _filled(phrase: _Phrase, sentence: str, found: re.Match[str]) -> tuple[str, int, int] | None:
    """What stands in the blank, and the span of the whole statement."""
    if phrase.leads:
        lead = re.split(r"[,;:] ", sentence[: found.start()])[-1]
        name = _name(lead, 0)
        whole = name and lead == f"{name} " and _STATEMENT_END.match(sentence, found.end())
        return (name, found.start() - len(lead), found.end()) if whole else None
    at = found.end()
    if phrase.blank == "words":
        stop = _CLAUSE_END.search(sentence, at)
        text = sentence[at + 1 : stop.start() if stop else None]
        is_plain = _WORDS.fullmatch(text) and not _VAGUE_START.match(text)
        return (text, found.start(), at + 1 + len(text)) if is_plain else None
    if not phrase.timed and (gap := _BEFORE_A_NAME.match(sentence, at)):
        at = gap.end()
    name = _name(sentence, at + 1) if sentence[at : at + 1] == " " else ""
    end = at + 1 + len(name)
    if not name or _CUT_SHORT.match(sentence, end):
        return None
    if phrase.timed and not phrase.lists and _PAIRED.match(sentence, end):
        return None
    may_be_gift = at == found.end() and _GIVING.search(sentence, 0, found.start())
    return None if may_be_gift and not _GIFT.match(sentence, end) else (name, found.start(), end)


def _name(sentence: str, start: int) -> str:
    """The run of capitalised words at `start`."""
    at, end = start, start
    for _ in range(_NAME_WORDS):
        if not (word := _WORD.match(sentence, at)) or word[1].lower() in _NO_NAMES:
            break
        at = word.end()
        if word[1].lower() == "the" and not sentence.endswith(" of", 0, word.start()):
            break
        if word[1][0].isupper():
            end = at
        elif end == start or not _JOINERS.fullmatch(word[1]):
            break
    return sentence[start:end] if not sentence.isupper() else ""
