"""Questions that need two or more passages, which only name each other, as notes without links."""

import json
from pathlib import Path

TOP = 5
SETS = ("hotpotqa", "musique")


def read(file: Path) -> tuple[dict[str, str], list[tuple[str, set[str]]]]:
    """The notes by path, and each question with the paths of its evidence."""
    data = json.loads(file.read_bytes())
    notes = {
        f"{at}.md": f"---\ntitle: {json.dumps(passage['title'])}\n---\n{passage['text']}\n"
        for at, passage in enumerate(data["passages"])
    }
    return notes, [(q["question"], {f"{at}.md" for at in q["evidence"]}) for q in data["questions"]]
