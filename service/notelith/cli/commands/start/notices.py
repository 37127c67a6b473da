"""What `import`, `init` and `sync` say about a folder's dialect, and about what they skipped."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator

from notelith.cli.json_output import Document
from notelith.cli.output import count
from notelith.core.names import source_name
from notelith.folders.marks import dialect_word
from notelith.folders.report import Skipped

_NAMED_PATHS = 3
_NO_NOTE = "not a note"


def dialect_lines(new: int, suggested: int, source: str) -> Iterator[str]:
    """Say that the source was given its folder's dialect, or how to give it."""
    name = source_name(source)
    command = f"notelith source set {shlex.quote(name)} --dialect"
    if new:
        yield (
            f"The source {name} now has the dialect {dialect_word(new)}, from its folder's marks. "
            f"`{command} plain` reads it as plain Markdown."
        )
    if suggested:
        word = dialect_word(suggested)
        yield (
            f"This folder has the marks of {word.title()}, and the source {name} is still read as "
            f"plain Markdown. `{command} {word}` reads it as {word.title()} does."
        )


def dialect_document(new: int, suggested: int) -> Document:
    """The same for `--json`, where null is none."""
    dialects = {"new_dialect": new, "suggested_dialect": suggested}
    return {key: dialect_word(number) if number else None for key, number in dialects.items()}


def skipped_lines(skipped: Skipped) -> Iterator[str]:
    """A line for each reason. Nothing if all that was skipped is files of other kinds."""
    for reason, paths in _by_reason(skipped.places).items():
        more = f" and {len(paths) - _NAMED_PATHS:,} more" * (len(paths) > _NAMED_PATHS)
        yield f"skipped {', '.join(paths[:_NAMED_PATHS])}{more}: {reason}"
    if skipped.places and (others := skipped.number - len(skipped.places)):
        yield f"skipped {count(others, 'other file')}: {_NO_NOTE}"


def skipped_document(skipped: Skipped, *, with_paths: bool = True) -> Document:
    """The count, and the notes and folders among them by reason."""
    groups = _by_reason(skipped.places if with_paths else ()).items()
    return {
        "skipped": skipped.number,
        "skipped_paths": [{"reason": reason, "paths": paths} for reason, paths in groups],
    }


def _by_reason(places: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for path, reason in places:
        groups[reason].append(path)
    return groups
