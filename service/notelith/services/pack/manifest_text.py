"""Changing a manifest's text, and keeping its comments."""

import io
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError

from notelith._native import snake
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import shown
from notelith.markdown.yaml_text import scalar
from notelith.schema.manifest import API_VERSION, NAMED_BY
from notelith.schema.pack import Pack

# A section, an entry, and whether to remove it.
Edit = tuple[str, Mapping[str, Any], bool]

# The setting under which `Stuff/Tools/` wins over `Stuff/`, whichever comes first.
LONGEST_PREFIX = {"prefix_match": "longest"}

_LIST_ITEM = re.compile(r"^( *)-( +)\S", re.MULTILINE)


def new_manifest(name: str, parent: str) -> str:
    """The text of an empty manifest that extends `parent`."""
    keys = {
        "api_version": API_VERSION,
        "name": scalar(name),
        "version": "0.1.0",
        "extends": scalar(parent),
    }
    return "".join(f"{key}: {value}\n" for key, value in keys.items())


def edited(
    text: str, edits: Iterable[Edit], pack: Pack, settings: Mapping[str, str] | None = None
) -> str:
    """Apply edits to a manifest's text. `pack` is the loaded text, and gives inherited entries."""
    is_json = text.lstrip().startswith("{") and _is_json(text)
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1 << 16
    item = _LIST_ITEM.search(text)
    offset, gap = (len(item[1]), len(item[2])) if item else (2, 1)
    yaml.indent(mapping=2, sequence=offset + 1 + gap, offset=offset)
    try:
        document = json.loads(text) if is_json else yaml.load(text.replace("\r\n", "\n"))
    except YAMLError as error:
        cause = " ".join(str(error).split())[:200]
        raise NotelithError(Reason.INVALID_PACK, f"the pack cannot be edited: {cause}") from None
    document.update(settings or {})
    for section, entry, remove in edits:
        (_remove if remove else _add)(document, section, entry, pack)
    if is_json:
        new = json.dumps(document, ensure_ascii=False, indent=2) + "\n"
    else:
        yaml.dump(document, out := io.StringIO())
        new = _with_comments_of(text.splitlines(), out.getvalue().splitlines())
    return new.replace("\n", "\r\n") if "\r\n" in text else new


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


def _with_comments_of(old: list[str], new: list[str]) -> str:
    """Put back the comments that the YAML library dropped along with the entry above them."""
    following, kept = len(new), {line.strip() for line in new}
    for line in reversed(old):
        if line.lstrip().startswith("#") and line.strip() not in kept:
            new.insert(following, line)
        elif line.strip() and line in new[:following]:
            following -= 1 + new[:following][::-1].index(line)
    return "".join(f"{line}\n" for line in new)


def _styled(value: Any, flow: bool = False) -> Any:
    """Convert a value for the YAML library, so that a list of names is written on one line."""
    if isinstance(value, dict):
        styled: Any = CommentedMap((key, _styled(each, flow)) for key, each in value.items())
    elif isinstance(value, list):
        styled = CommentedSeq(_styled(each, flow=True) for each in value)
        flow = flow or not any(isinstance(each, dict) for each in value)
    else:
        return value
    if flow:
        styled.fa.set_flow_style()
    return styled


def _find(entries: Iterable[Any], section: str, entry: Mapping[str, Any]) -> Any:
    if section not in NAMED_BY:
        raise invalid("section", f"{shown(section)} is not one of {', '.join(NAMED_BY)}")
    if not isinstance(name := entry.get(NAMED_BY[section]), str):
        raise invalid("entry", f"needs `{NAMED_BY[section]}`")
    return next((e for e in entries if snake(str(e[NAMED_BY[section]])) == snake(name)), None)


def _own(document: Any, section: str, entry: Mapping[str, Any], pack: Pack) -> Any:
    """The manifest's entry of that name, which is made if need be."""
    entries = document.get(section) or CommentedSeq()
    document[section] = entries
    if (found := _find(entries, section, entry)) is None:
        inherited = _find(pack.section(section), section, entry)
        found = _styled(json.loads(json.dumps(inherited or {})))
        # The first prefix that matches wins, so a longer one must come before one that it holds.
        new = [f"/{prefix.lower()}" for prefix in _items(entry.get("path_prefixes"))]
        wider = (
            at
            for at, other in enumerate(entries)
            if any(
                f"/{str(p).lower()}" in own
                for p in _items(other.get("path_prefixes"))
                for own in new
            )
        )
        entries.insert(next(wider, len(entries)), found)
    return found


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _add(document: Any, section: str, entry: Mapping[str, Any], pack: Pack) -> None:
    own = _own(document, section, entry, pack)
    for key, value in entry.items():
        old = own.get(key)
        if isinstance(value, list) and old is not None:
            own[key] = old if isinstance(old, list) else _styled([old])
            own[key].extend(_styled(each, flow=True) for each in value if each not in own[key])
        elif isinstance(value, dict) and isinstance(old, dict):
            old.update(_styled(value))
        elif old is None or (key != NAMED_BY[section] and old != value):
            own[key] = _styled(value)


def _remove(document: Any, section: str, entry: Mapping[str, Any], pack: Pack) -> None:
    found = _find(document.get(section) or (), section, entry)
    name = shown(entry[NAMED_BY[section]])
    if not (found or _find(pack.section(section), section, entry)):
        raise invalid("entry", f"{name} is not in the pack's `{section}`")
    if len(entry) == 1:
        if found is None:
            raise invalid("entry", f"{name} is inherited, and can be changed but not removed")
        del document[section][next(at for at, e in enumerate(document[section]) if e is found)]
        if not document[section]:
            del document[section]
        return
    own = _own(document, section, {NAMED_BY[section]: entry[NAMED_BY[section]]}, pack)
    for key in entry.keys() - {NAMED_BY[section]}:
        own[key] = own[key] if isinstance(own.get(key), list) else _styled(_items(own.get(key)))
        for item in _items(entry[key]):
            if item not in own[key]:
                raise invalid("entry", f"{name} has no {shown(str(item))} in `{key}`")
            del own[key][own[key].index(item)]
