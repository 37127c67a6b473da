"""The pack linter: finds likely mistakes in a valid manifest, and keys that have no effect."""

from collections.abc import Iterator

from notelith._native import snake
from notelith.schema.close_matches import closest
from notelith.schema.inheritance import Resolved
from notelith.schema.nodes import Map, line_of
from notelith.schema.pack import ANY_PAGE_TYPE, Pack, can_be_inferred, narrows
from notelith.schema.versions import version_problem
from notelith.v1.finding_pb2 import SEVERITY_ERROR, SEVERITY_WARNING
from notelith.v1.schema_service_pb2 import PackProblem

_LONG_CHAIN = 4
_ERRORS = {"prefix_clash", "undeclared_type", "undeclared_verb"}
# Accepted so that gbrain's packs load. `schema show` reports them, and nothing else reads them.
_NOT_ACTED_ON = {
    "": ("gbrain_min_version", "filing_rules", "phases", "calibration_domains"),
    "page_types": ("subtypes",),
}

# (rule, line, message)
_Problems = Iterator[tuple[str, int, str]]


def lint(resolved: Resolved) -> list[PackProblem]:
    """Return a pack's likely mistakes, in order of line."""
    found = [
        PackProblem(
            rule=rule,
            severity=SEVERITY_ERROR if rule in _ERRORS else SEVERITY_WARNING,
            file=resolved.manifest.file,
            line=line,
            message=message,
        )
        for check in (_prefixes, _references, _verbs, _family)
        for rule, line, message in check(resolved)
    ]
    return sorted(found, key=lambda problem: problem.line)


def version_problems(resolved: Resolved, known: Pack | None) -> list[PackProblem]:
    """Check the version against `known`, which is the stored pack of the same name, if any."""
    manifest = resolved.manifest
    if not (known and (message := version_problem(known, resolved.pack))):
        return []
    line = line_of(manifest.body, "version")
    return [
        PackProblem(
            rule="version",
            severity=SEVERITY_WARNING,
            file=manifest.file,
            line=line,
            message=message,
        )
    ]


def not_acted_on(resolved: Resolved) -> list[PackProblem]:
    """Report each key that is accepted and ignored, at its first use."""
    body, found = resolved.manifest.body, []
    for section, keys in _NOT_ACTED_ON.items():
        for key in keys:
            holders = body.get(section, ()) if section else [body]
            if holder := next((each for each in holders if each.get(key)), None):
                problem = PackProblem(rule="not_acted_on", file=resolved.manifest.file)
                problem.line = line_of(holder, key)
                problem.message = f"`{key}` is accepted, but Notelith does not act on it"
                problem.message += ", and checks no version of gbrain" * key.startswith("gbrain")
                found.append(problem)
    return sorted(found, key=lambda problem: problem.line)


def _prefixes(resolved: Resolved) -> _Problems:
    own: dict[str, Map] = {e["name"]: e for e in resolved.manifest.body.get("page_types", ())}
    for at, (prefix, type) in enumerate(prefixes := resolved.pack.prefixes):
        path = f"/{prefix.lower()}"
        rivals = ((p, t) for p, t in prefixes[:at] if t != type and f"/{p.lower()}" in path)
        taken, taker = next(rivals, ("", ""))
        if not taker or not (entry := own.get(type) or own.get(taker)):
            continue
        line = line_of(entry, "path_prefixes")
        if taken.lower() == prefix.lower() and type in own and taker in own:
            yield "prefix_clash", line, f"`{prefix}` is a prefix of `{taker}` and `{type}`"
        else:
            cause = f"`{prefix}` never gives `{type}`: `{taken}` of `{taker}` is tried first"
            remedy = "; `prefix_match: longest` lets it win" * narrows(prefix, taken)
            yield "prefix_shadowed", line, cause + remedy


def _references(resolved: Resolved) -> _Problems:
    body, pack = resolved.manifest.body, resolved.pack
    verbs = [verb["name"] for verb in pack.section("link_types")]
    verbs += [pack.default_verb, *(verb for t in pack.types.values() for verb in t.link_types)]
    links, enrichable = body.get("frontmatter_links", []), body.get("enrichable_types", [])
    inferences = [verb["inference"] for verb in body.get("link_types", ()) if "inference" in verb]
    for entries, key in (
        (links, "page_type"),
        (enrichable, "type"),
        (inferences, "page_type"),
        (inferences, "target_type"),
        (body.get("vocabularies", []), "page_types"),
    ):
        for entry in entries:
            names = entry.get(key, ())
            for name in [names] if isinstance(names, str) else names:
                if not pack.declares(name) and not (entries is links and name == ANY_PAGE_TYPE):
                    types = [type.name for type in pack.types.values()]
                    yield "undeclared_type", line_of(entry, key), _lacks("type", name, types)
    for link in links:
        if link["link_type"] not in verbs:
            message = _lacks("verb", link["link_type"], verbs)
            yield "undeclared_verb", line_of(link, "link_type"), message
    for entry in (*body.get("primitives", ()), *body.get("page_types", ()), *enrichable):
        if "rubric" in entry and entry["rubric"] not in pack.rubrics:
            message = _lacks("rubric", entry["rubric"], list(pack.rubrics))
            yield "undeclared_rubric", line_of(entry, "rubric"), message


def _verbs(resolved: Resolved) -> _Problems:
    for verb in resolved.manifest.body.get("link_types", ()):
        if "inference" in verb and not can_be_inferred(verb):
            cause = f"`{verb['name']}` is never inferred: it has no `regex` and no `target_type`"
            yield "never_inferred", line_of(verb, "inference"), cause


def _family(resolved: Resolved) -> _Problems:
    body = resolved.manifest.body
    if (length := len(resolved.pack.lineage) + 1) > _LONG_CHAIN:
        yield "long_chain", line_of(body, "extends"), f"`extends` chains {length} packs"
    for line, lender, name in resolved.not_lent:
        yield (
            "not_lent",
            line,
            f"`{lender}` does not itself declare `{name}`, so it is not borrowed",
        )
    for loan in body.get("borrow_from", ()):
        if not loan.get("types") and not loan.get("link_types"):
            yield "not_lent", loan.line, f"nothing is borrowed from `{loan['pack']}`: name `types`"
    for type in body.get("page_types", ()):
        if snake(type["name"]) in map(snake, type.get("aliases", ())):
            yield "self_alias", line_of(type, "aliases"), f"`{type['name']}` aliases itself"


def _lacks(what: str, name: str, known: list[str]) -> str:
    meant = closest(name, known)
    return f"the pack has no {what} `{name}`" + (f"; did you mean `{meant}`?" if meant else "")
