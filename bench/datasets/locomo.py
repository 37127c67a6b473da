"""LoCoMo's conversations as notes, and its questions with the turns that answer them."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

# The fifth category's questions have no answer.
_CATEGORIES = (1, 2, 3, 4)
_TIME = "%I:%M %p on %d %B, %Y %z"
TOP = 10


@dataclass
class Conversation:
    name: str
    # By path.
    notes: dict[str, str] = field(default_factory=dict)
    turns: dict[str, str] = field(default_factory=dict)
    # The turns as chat events. An id is its note's path.
    events: list[dict[str, object]] = field(default_factory=list)
    # Each with the paths of its evidence.
    questions: list[tuple[str, set[str]]] = field(default_factory=list)


def read(file: Path) -> list[Conversation]:
    found = []
    for sample in json.loads(file.read_bytes()):
        talk, parts = Conversation(sample["sample_id"]), sample["conversation"]
        for part in filter(re.compile(r"session_\d+").fullmatch, parts):
            talk.notes[f"{part}.md"] = f"{parts[f'{part}_date_time']}\n"
            links = f"- part_of [[{part}]]\n"
            for turn in parts[part]:
                name = turn["dia_id"].replace(":", "-")
                said = f"{turn['speaker']}: {turn['text']} {turn.get('blip_caption', '')}".strip()
                talk.turns[f"{name}.md"] = said
                time = datetime.strptime(f"{parts[f'{part}_date_time']} +0000", _TIME)
                text = said.removeprefix(f"{turn['speaker']}: ")
                talk.events.append(
                    {"id": f"{name}.md", "speaker": turn["speaker"], "time": time, "text": text}
                )
                talk.notes[f"{name}.md"] = f"---\ntype: turn\n---\n{said}\n\n{links}"
                links = f"- part_of [[{part}]]\n- follows [[{name}]]\n"
        for asked in sample["qa"]:
            named = re.findall(r"(D\d+):(\d+)", " ".join(asked.get("evidence", [])))
            evidence = {f"{part}-{turn}.md" for part, turn in named} & talk.turns.keys()
            if asked["category"] in _CATEGORIES and evidence:
                talk.questions.append((asked["question"], evidence))
        found.append(talk)
    return found


def plain_bm25(talk: Conversation, k1: float = 1.2, b: float = 0.75) -> Callable[[str], list[str]]:
    """Over the turns' lower-cased words, with no stemming, stop words or links."""
    counts = {path: Counter(re.findall(r"\w+", said.lower())) for path, said in talk.turns.items()}
    mean = sum(words.total() for words in counts.values()) / len(counts)
    damping = {path: k1 * (1 - b + b * words.total() / mean) for path, words in counts.items()}

    def search(question: str) -> list[str]:
        scores: dict[str, float] = dict.fromkeys(counts, 0.0)
        for word in re.findall(r"\w+", question.lower()):
            having = {path: words[word] for path, words in counts.items() if word in words}
            rarity = math.log1p((len(counts) - len(having) + 0.5) / (len(having) + 0.5))
            for path, count in having.items():
                scores[path] += rarity * count / (count + damping[path])
        return sorted(scores, key=lambda path: -scores[path])[:TOP]

    return search
