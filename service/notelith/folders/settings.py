"""Obsidian's and Logseq's settings files, as the rules of an import. Nothing here opens a file."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from threading import Lock

from notelith import _native
from notelith.core.errors import Reason
from notelith.core.names import shown
from notelith.folders import marks
from notelith.v1.note_pb2 import DIALECT_LOGSEQ, DIALECT_OBSIDIAN, PageNaming
from notelith.v1.note_service_pb2 import FolderMarks, InspectFolderResponse, SkipRule
from notelith.v1.parsed_note_pb2 import Warning

# Logseq's own config.edn, with all its comments, is a tenth of this.
MOST_BYTES = 256 << 10
LONGEST_DATE_FORMAT = 100
# Each rule is compiled, and tried on every path.
_MOST_RULES = 1_000

# `re.escape` also escapes characters that other languages' engines refuse to see escaped.
_SPECIAL = re.compile(r"[\\^$.|?*+()\[\]{}]")
# The EDN library builds its parser from module-level state.
_EDN_LOCK = Lock()

Settings = Mapping[str, object]


class _Broken(Exception):
    """A settings file cannot be understood. The message says why."""


def marks_of(files: Mapping[str, bytes]) -> FolderMarks:
    """What these settings files, by path, show of their folder."""
    found = FolderMarks(dialect=marks.of_settings(files))
    try:
        # An empty file may be in the middle of a save, and says nothing about names.
        if config := _edn(files.get(marks.LOGSEQ_CONFIG, b"")):
            found.page_naming.CopyFrom(_page_naming(config))
        elif files.get(marks.LOGSEQ_CONFIG, b"").strip():
            found.page_naming.legacy_file_names = True
    except _Broken:
        # `rules_of` reports it, if the source has this dialect.
        pass
    return found


def rules_of(files: Mapping[str, bytes], dialect: int) -> InspectFolderResponse:
    """What a dialect skips under these settings files, and what is wrong with them."""
    reply = InspectFolderResponse()
    if dialect == DIALECT_LOGSEQ:
        reply.skip_rules.add(pattern="^logseq/", reason="in Logseq's own folder")
    for path, read in _READERS.get(dialect, {}).items():
        try:
            found = list(read(files.get(path, b"")))
        except _Broken as cause:
            reason = f"{cause}, so its settings are not applied"
            reply.failed.add(path=path, reason=reason, error_reason=Reason.UNREADABLE_NOTE.name)
            continue
        reply.skip_rules.extend(each for each in found if isinstance(each, SkipRule))
        for warning in (each for each in found if isinstance(each, Warning)):
            reply.warnings.add(path=path, message=warning.message)
    return reply


def _text(data: bytes) -> str:
    if len(data) > MOST_BYTES:
        raise _Broken(f"it is over {MOST_BYTES >> 10} KiB")
    # The EDN library knows only one kind of line end.
    return re.sub(r"\r\n?", "\n", _native.readable(data))


def _json(data: bytes) -> Settings:
    try:
        value = json.loads(_text(data).rstrip() or "{}")
    except (ValueError, RecursionError) as error:
        raise _Broken(f"it is not JSON ({error})") from None
    if not isinstance(value, dict):
        raise _Broken("it is not a JSON object")
    return value


@lru_cache(maxsize=16)
def _edn(data: bytes) -> Settings:
    """The entries of an EDN map, with each key as it is written, such as `:hidden`."""
    if not (text := _text(data)).strip():
        return {}
    # Slow to load, and only Logseq needs it.
    import edn_format

    try:
        with _EDN_LOCK:
            value = edn_format.loads(text, write_ply_tables=False)
    except (ValueError, TypeError, ArithmeticError, NotImplementedError, RecursionError) as error:
        raise _Broken(f"it is not EDN ({_edn_fault(error, text)})") from None
    if not isinstance(value, Mapping):
        raise _Broken("it is not an EDN map")
    return {str(key): item for key, item in value.items() if isinstance(key, edn_format.Keyword)}


def _edn_fault(error: Exception, text: str) -> str:
    """The library's complaint, which gives a place as a token or as an offset in its message."""
    offset = getattr(error.args[0], "lexpos", None) if error.args else None
    if offset is None and (stated := re.search(r"lexpos (\d+)", str(error))):
        offset = int(stated[1])
    if offset is None:
        return "it ends too soon" if "EOF" in str(error) else str(error)[:100]
    line = text.count("\n", 0, offset) + 1
    return f"unexpected {shown(text[offset : offset + 1])} on line {line}"


def _string(settings: Settings, key: str) -> str:
    value = settings.get(key)
    if not isinstance(value, str | None):
        raise _Broken(f"{key} is not text")
    return _encodable(value or "")


def _strings(settings: Settings, key: str) -> list[str]:
    value = settings.get(key) or ()
    if isinstance(value, str) or not isinstance(value, Sequence | frozenset):
        raise _Broken(f"{key} is not a list")
    if len(value) > _MOST_RULES:
        raise _Broken(f"{key} has over {_MOST_RULES:,} entries")
    if not all(isinstance(each, str) for each in value):
        raise _Broken(f"{key} has an entry that is not text")
    return sorted({_encodable(each).strip() for each in value})


def _page_naming(config: Settings) -> PageNaming:
    def date_format(*keys: str) -> str:
        key = next((key for key in keys if config.get(key)), keys[0])
        if len(found := _string(config, key)) > LONGEST_DATE_FORMAT:
            raise _Broken(f"{key} has over {LONGEST_DATE_FORMAT} characters")
        return found

    return PageNaming(
        # The second is the first's name in older graphs.
        journal_title_format=date_format(":journal/page-title-format", ":date-formatter"),
        journal_file_format=date_format(":journal/file-name-format"),
        legacy_file_names=str(config.get(":file/name-format")) != ":triple-lowbar",
    )


def _encodable(text: str) -> str:
    """An escape in JSON or EDN can make half a surrogate pair, which protobuf refuses."""
    return text.encode(errors="replace").decode()


def _rule(pattern: str, setting: str, reason: str, *, ignore_case: bool) -> SkipRule | Warning:
    if fault := _native.Scan.pattern_fault(pattern, ignore_case):
        named = shown(setting)
        return Warning(message=f"{named} skips nothing ({fault}): use .notelithignore instead")
    return SkipRule(pattern=pattern, ignore_case=ignore_case, reason=reason)


def _prefix(start: str, reason: str, *, ignore_case: bool) -> Iterator[SkipRule | Warning]:
    """The rule for the paths that start so, unless that would be the whole folder."""
    start = start.removeprefix("./").lstrip("/")
    if start not in ("", "."):
        pattern = "^" + _SPECIAL.sub(r"\\\g<0>", start)
        yield _rule(pattern, start, reason, ignore_case=ignore_case)


def _excluded_files(data: bytes) -> Iterator[SkipRule | Warning]:
    reason = "among Obsidian's excluded files"
    for entry in _strings(_json(data), "userIgnoreFilters"):
        if entry.startswith("/") and entry.endswith("/") and entry.strip("/"):
            yield _rule(entry[1:-1], entry, reason, ignore_case=True)
        else:
            yield from _prefix(entry, reason, ignore_case=True)


def _templates(key: str) -> Callable[[bytes], Iterator[SkipRule | Warning]]:
    def read(data: bytes) -> Iterator[SkipRule | Warning]:
        folder = _string(_json(data), key).strip().replace("\\", "/").rstrip("/")
        return _prefix(f"{folder}/", "in Obsidian's templates folder", ignore_case=True)

    return read


def _hidden(data: bytes) -> Iterator[SkipRule | Warning]:
    config = _edn(data)
    # For its errors, which `marks_of` does not report.
    _page_naming(config)
    for entry in _strings(config, ":hidden"):
        yield from _prefix(entry, "under Logseq's :hidden", ignore_case=False)


_READERS: dict[int, dict[str, Callable[[bytes], Iterator[SkipRule | Warning]]]] = {
    DIALECT_OBSIDIAN: {
        marks.OBSIDIAN_TEMPLATES: _templates("folder"),
        marks.TEMPLATER: _templates("templates_folder"),
        marks.OBSIDIAN_APP: _excluded_files,
    },
    DIALECT_LOGSEQ: {marks.LOGSEQ_CONFIG: _hidden},
}
