"""Reading one pack manifest: gbrain's `gbrain-schema-pack-v1`, and Notelith's additions."""

from dataclasses import dataclass
from typing import Any

from notelith import _native
from notelith.core.errors import NotelithError, Reason
from notelith.schema import memory_sections, nodes
from notelith.schema.nodes import Fault, Map, Node, describe, line_of
from notelith.schema.picoschema import MODE_NAMES, read_fields
from notelith.schema.shapes import (
    Shape,
    anything,
    flag,
    fraction,
    list_of,
    matching,
    name,
    one_of,
    record,
    text,
)

API_VERSION = "gbrain-schema-pack-v1"
DEFAULT_PARENT = "gbrain-base"
PACK_NAME = r"[a-z0-9_][a-z0-9._-]{0,99}"
PRIMITIVES = ("entity", "media", "temporal", "annotation", "concept")
RUBRIC_CHECKS = (
    *("frontmatter", "fields", "title", "body", "bullets", "urls", "citations", "links"),
    *("timeline", "freshness", "variety"),
)
# The key that names an entry of each list, within a pack and between a pack and its parents.
NAMED_BY = {
    "primitives": "name",
    "page_types": "name",
    "link_types": "name",
    "vocabularies": "name",
    "rubrics": "name",
    "enrichable_types": "type",
    "filing_rules": "kind",
    **dict.fromkeys(memory_sections.LISTS, "name"),
}


@dataclass(frozen=True, slots=True)
class Manifest:
    """One pack file, validated but not yet merged with its parents."""

    file: str
    # The keys that the file sets, checked and converted. `extends` is absent for a root.
    body: Map
    # The versions of its parent that it takes, as in `extends: base@^1.2`. Empty means any.
    parent_range: str = ""

    @property
    def name(self) -> str:
        """The pack's name."""
        return str(self.body["name"])

    @property
    def needs(self) -> list[str]:
        """The names of its parent and lenders."""
        parent = [self.body["extends"]] if "extends" in self.body else []
        return parent + [loan["pack"] for loan in self.body.get("borrow_from", ())]

    def refusal(self, line: int, cause: str) -> NotelithError:
        """Build the INVALID_PACK error for a line of this file."""
        return _refusal(self.file, Fault(line, cause))


def read_manifest(content: str, file: str) -> Manifest:
    """Read YAML or JSON. Refuses with INVALID_PACK, naming the file, the line and the cause."""
    try:
        node = nodes.load(content)
        if not isinstance(node, Map):
            raise Fault(1, f"a pack is a map that starts with `api_version`, not {describe(node)}")
        # Before any other key, so that another kind of manifest is refused as such.
        if node.get("api_version") is not None:
            _API_VERSION(node["api_version"], "api_version", line_of(node, "api_version"))
        node.setdefault("extends", DEFAULT_PARENT)
        parent_range = ""
        if isinstance(node["extends"], str) and "@" in node["extends"]:
            node["extends"], _, parent_range = node["extends"].partition("@")
        body = _MANIFEST(node, "pack", 1)
        _refuse_repeats(body)
    except Fault as fault:
        raise _refusal(file, fault) from None
    return Manifest(file, body, parent_range.strip())


def _refusal(file: str, fault: Fault) -> NotelithError:
    line = max(fault.line, 1)
    message = f"{file}:{line}: {fault.cause}"
    return NotelithError(Reason.INVALID_PACK, message, file=file, line=line)


def _refuse_repeats(body: Map) -> None:
    for section, key in NAMED_BY.items():
        seen: dict[str, Map] = {}
        for entry in body.get(section, ()):
            first = seen.setdefault(_native.snake(entry[key]), entry)
            if first is not entry:
                cause = f"{describe(entry[key])} is in `{section}` twice"
                raise Fault(entry.line, f"{cause}, first on line {first.line}")


def _picoschema(node: Node, key: str, line: int) -> Node:
    read_fields(node, line)
    return node


def _cue(node: Node, key: str, line: int) -> str:
    pattern = name(node, key, line) if node == "" else text(node, key, line)
    try:
        _native.Rules("main", inferences=[("verb", pattern, None, None)])
    except ValueError as error:
        # The engine's message draws the pattern over several lines, and ends with the cause.
        cause = str(error).strip().splitlines()[-1].removeprefix("error: ")
        raise Fault(line, f"the regex {describe(pattern)} cannot be used: {cause}") from None
    return pattern


def _prefix(node: Node, key: str, line: int) -> str:
    prefix = name(node, key, line).removeprefix("./").lstrip("/")
    if not prefix:
        raise Fault(line, f"{describe(node)} in `{key}` names no folder")
    return prefix


def _values(node: Node, key: str, line: int) -> dict[str, str]:
    if not isinstance(node, dict):
        raise Fault(line, f"`{key}` must map keys to values, not {describe(node)}")
    return {each: name(value, each, line_of(node, each)) for each, value in node.items()}


def _condition(node: Node, key: str, line: int) -> Any:
    if not any((condition := _CONDITION(node, key, line)).values()):
        raise Fault(line, f"a condition in `{key}` asks for nothing, and would fit every note")
    return condition


def _text_or(other: Shape, plain: Shape = text) -> Shape:
    return lambda node, key, line: (other if isinstance(node, dict) else plain)(node, key, line)


def _mapping_rule(node: Node, key: str, line: int) -> Any:
    if not isinstance(node, dict):
        raise Fault(line, f"expected a map for `{key}`, not {describe(node)}")
    kind = one_of(_MAPPING_RULES)(node.get("kind"), "kind", line_of(node, "kind"))
    return _MAPPING_RULES[kind](node, key, line)


_API_VERSION = one_of([API_VERSION])
_PACK_NAME = matching(PACK_NAME, "lower-case letters, digits, `.`, `_` and `-`")
_NAMES = list_of(name)
_ORIGIN = _text_or(record("frontmatter_field", frontmatter_field=name))
_MAPPING_RULES = {
    "retype": record(
        "from_type",
        "to_type",
        **dict.fromkeys(("kind", "from_type", "to_type", "subtype", "subtype_field"), name),
        path_filter=text,
        slug_filter=text,
    ),
    "rename_verb": record("from", "to", **dict.fromkeys(("kind", "from", "to"), name)),
    "rename_tag": record("from", "to", **dict.fromkeys(("kind", "from", "to"), name)),
    "rename_field": record(
        "from", "to", **dict.fromkeys(("kind", "from", "to", "page_type"), name)
    ),
    "default": record(
        "page_type",
        "field",
        "value",
        **dict.fromkeys(("kind", "page_type", "field", "value"), name),
    ),
    "page_to_link": record(
        "from_type",
        "link_type",
        **dict.fromkeys(("kind", "from_type", "link_type", "inverse"), name),
        source_slug_from=_ORIGIN,
        target_slug_from=_ORIGIN,
        preserve_notes=flag,
    ),
    "page_to_alias": record(
        "from_type",
        **dict.fromkeys(("kind", "from_type"), name),
        **dict.fromkeys(("canonical_from", "alias_slug_from", "notes_from"), _ORIGIN),
    ),
}
_EXTRACTION = record(
    prompt_template=text,
    fixture_corpus=text,
    eval_dimensions=list_of(text),
    benchmark_min_recall=fraction,
    verifier_path=text,
)
# What a primitive gives and a type may override.
_INHERITED: dict[str, Shape] = {
    "extractable": _text_or(_EXTRACTION, flag),
    "expert_routing": flag,
    "link_types": _NAMES,
    "fields": _picoschema,
    "frontmatter": _picoschema,
    "validation": one_of(MODE_NAMES),
    "rubric": name,
}
_SUBTYPE = record(
    "name",
    name=name,
    when=record(path_pattern=text, frontmatter_field=name, frontmatter_value=anything),
)
_CONDITION = record(keys=_NAMES, values=_values, categories=_NAMES, verbs=_NAMES, tags=_NAMES)
_PAGE_TYPE = record(
    "name",
    "primitive",
    name=name,
    primitive=one_of(PRIMITIVES),
    description=text,
    path_prefixes=list_of(_prefix),
    when=list_of(_condition),
    aliases=_NAMES,
    **_INHERITED,
    subtypes=list_of(_SUBTYPE),
)
_LINK_TYPE = record(
    "name",
    name=name,
    description=text,
    inverse=name,
    cardinality=one_of(("one", "many")),
    inference=record(regex=_cue, page_type=_NAMES, target_type=_NAMES),
)
_FRONTMATTER_LINK = record(
    "page_type",
    "fields",
    "link_type",
    page_type=name,
    fields=list_of(name, non_empty=True),
    link_type=name,
    direction=one_of(("out", "in")),
)
_VOCABULARY = record(
    "name",
    "values",
    name=name,
    description=text,
    values=list_of(name, non_empty=True),
    closed=flag,
    applies_to=one_of(("tags", "categories", "link_types")),
    page_types=_NAMES,
)
_RUBRIC_CHECK = record("check", "weight", check=one_of(RUBRIC_CHECKS), keys=_NAMES, weight=fraction)
_CALIBRATION_DOMAIN = record(
    "name",
    name=name,
    page_types=_NAMES,
    aggregator=one_of(("scalar_brier", "weighted_brier", "count_based", "cluster_summary")),
)
_MANIFEST = record(
    "api_version",
    "name",
    "version",
    api_version=_API_VERSION,
    name=_PACK_NAME,
    version=matching(r"[0-9]{1,20}(\.[0-9]{1,20}){2}", "three numbers such as 1.0.0"),
    description=text,
    author=text,
    license=text,
    homepage=matching(r"([a-zA-Z][a-zA-Z0-9+.-]*://\S+)?", "a URL"),
    gbrain_min_version=matching(r"[0-9]+(\.[0-9]+){2,3}", "three or four numbers such as 0.38.0"),
    extends=_PACK_NAME,
    borrow_from=list_of(record("pack", pack=_PACK_NAME, types=_NAMES, link_types=_NAMES)),
    default_link_type=name,
    prefix_match=one_of(("first", "longest")),
    primitives=list_of(record("name", name=one_of(PRIMITIVES), **_INHERITED)),
    page_types=list_of(_PAGE_TYPE),
    link_types=list_of(_LINK_TYPE),
    frontmatter_links=list_of(_FRONTMATTER_LINK),
    takes_kinds=_NAMES,
    vocabularies=list_of(_VOCABULARY),
    rubrics=list_of(
        record("name", "checks", name=name, checks=list_of(_RUBRIC_CHECK, non_empty=True))
    ),
    enrichable_types=list_of(record("type", type=name, rubric=name)),
    filing_rules=list_of(
        record("kind", kind=name, directory=text, examples=list_of(text), description=text)
    ),
    phases=_NAMES,
    calibration_domains=list_of(_CALIBRATION_DOMAIN),
    migration_from=record("pack", pack=_PACK_NAME, version=text),
    mapping_rules=list_of(_mapping_rule),
    **memory_sections.shapes(one_of(PRIMITIVES)),
)
