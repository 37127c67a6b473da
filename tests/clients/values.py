"""The values in a scenario: reading them, filling them in, and matching answers against them."""

import base64
import reprlib
from typing import NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor

# Protobuf's JSON may leave these out.
_DEFAULTS = ("", 0, [], {})
_SHORT = reprlib.Repr()
_SHORT.maxstring, _SHORT.maxdict, _SHORT.maxlist, _SHORT.maxlevel = 200, 20, 20, 5


class Tagged(NamedTuple):
    tag: str
    value: object


class _Constructor(SafeConstructor):
    def tagged(self, tag, node):
        if node.id == "scalar":
            return Tagged(tag, self.construct_scalar(node))
        build = self.construct_sequence if node.id == "sequence" else self.construct_mapping
        return Tagged(tag, build(node, deep=True))


_Constructor.add_multi_constructor("!", _Constructor.tagged)


def load(file):
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    return yaml.load(file)


def _base64(text):
    return base64.b64encode(text.encode()).decode()


def _files(count, folder="", data=""):
    return [{"path": f"{folder}{number:05}.md", "data": _base64(data)} for number in range(count)]


_MAKERS = {
    "bytes": _base64,
    "repeat": lambda pair: pair[0] * pair[1],
    "join": "".join,
    "files": lambda options: _files(**options),
}


def fill(value, look_up):
    """Replace each `$name.key.0`, and each tag that makes a value."""
    match value:
        case Tagged("language", choices):
            return fill(choices[look_up("language")], look_up)
        case Tagged(tag, inner):
            inner = fill(inner, look_up)
            return _MAKERS[tag](inner) if tag in _MAKERS else Tagged(tag, inner)
        case dict():
            return {key: fill(item, look_up) for key, item in value.items()}
        case list():
            return [fill(item, look_up) for item in value]
        case str() if value.startswith("$"):
            name, *keys = value[1:].split(".")
            value = look_up(name)
            for key in keys:
                value = value[int(key) if isinstance(value, list) else key]
    return value


def differences(found, wanted, place="answer"):
    """How a value departs from a pattern. A mapping may have more keys than its pattern."""
    match wanted:
        case dict() if isinstance(found, dict) or found is None:
            for key, item in wanted.items():
                yield from differences((found or {}).get(key), item, f"{place}.{key}")
            return
        case Tagged("any", choices):
            fits = any(not any(differences(found, choice)) for choice in choices)
        case Tagged("not", [other]):
            fits = any(differences(found, other))
        case Tagged("count", count):
            fits = len(found or ()) == int(count)
        case Tagged(tag, _):
            raise ValueError(f"{place}: there is no pattern !{tag}")
        case list() if isinstance(found, list) and len(found) == len(wanted):
            for index, pair in enumerate(zip(found, wanted, strict=True)):
                yield from differences(*pair, f"{place}.{index}")
            return
        case _:
            fits = wanted in _DEFAULTS if found is None else found == wanted
    if not fits:
        yield f"{place} is {_SHORT.repr(found)}, not {_SHORT.repr(wanted)}"
