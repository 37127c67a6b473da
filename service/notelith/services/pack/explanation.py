"""Explanations of packs: one type in plain English, and how two packs differ."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from notelith._native import snake
from notelith.core.errors import NotelithError, Reason
from notelith.core.names import shown
from notelith.engine.view import View
from notelith.schema.close_matches import closest
from notelith.schema.manifest import NAMED_BY
from notelith.schema.pack import ANY_PAGE_TYPE, Pack, PageType
from notelith.schema.picoschema import Field
from notelith.services.pack import type_graph
from notelith.services.schema import note_traits
from notelith.services.schema.packs import pack_asked_for, page_type, summary
from notelith.services.schema.validation import catalog_of
from notelith.v1 import pack_service_pb2 as api
from notelith.v1.note_pb2 import TYPE_MATCH_CLOSURE, TYPE_MATCH_SUBTYPES

_MEANINGS = {
    "entity": "a person, place or thing that notes are about",
    "media": "something that is read, watched or heard",
    "temporal": "something that happens at a time",
    "annotation": "a remark on something else",
    "concept": "an idea, a topic or a plan",
}
_INHERITED = {
    "link_types": "its usual verbs",
    "frontmatter": "its frontmatter keys",
    "expert_routing": "expert routing",
    "extractable": "extraction",
    "rubric": "its rubric",
}


def _listed(names: Iterable[str], word: str = "and", quote: str = "`") -> str:
    *first, last = (f"{quote}{name}{quote}" for name in names)
    return f"{', '.join(first)} {word} {last}" if first else last


def explain_type(view: View, request: api.ExplainTypeRequest) -> api.ExplainTypeResponse:
    """Describe a type in sentences: its declaration, fields, aliases and links."""
    source, pack = view.source(request.source), pack_asked_for(view, request.pack, request.source)
    name, catalog = snake(request.type), catalog_of(view, source, pack)
    closure = pack.closure(name, TYPE_MATCH_CLOSURE)
    ids = {each: view.ids(source.name, [each]) for each in closure if each}
    if not name or not (catalog.knows(name) or ids[name]):
        meant = closest(name, catalog.known_types())
        message = f"neither {pack.name} nor any note has the type {shown(request.type)}"
        raise NotelithError(
            Reason.SCHEMA_NOT_FOUND, message + f"; did you mean `{meant}`?" * bool(meant)
        )
    reply = api.ExplainTypeResponse(note_count=len(ids[name]), revision=view.revision)
    reply.closure_note_count = sum(map(len, ids.values()))
    if type := pack.types.get(name):
        reply.type.CopyFrom(page_type(pack, type))
        reply.sentences.extend(_declaration(pack, type))
    else:
        reply.type.name = name
        reply.sentences.append(
            f"The pack {pack.name} has no entry for `{name}`, so it has no primitive."
        )
    if described := catalog.by_entity.get(name):
        reply.sentences.append(f"Its notes are checked against {described.definition.path}.")
    elif type:
        reply.sentences.extend(_fields(type))
    reply.sentences.extend(_queries(pack, name, {each: len(own) for each, own in ids.items()}))
    arrows = [
        (verb, end) for start, verb, end in type_graph.declared(pack) if start == name and verb
    ]
    if arrows := list(dict.fromkeys(arrows)):
        said = (f"`{verb}`" + f" to `{end}`" * (end != ANY_PAGE_TYPE) for verb, end in arrows)
        reply.sentences.append(f"The pack has rules that link it by {_listed(said, quote='')}.")
    used = type_graph.used(view, source, name, ids[name])
    if common := [(arrow, n) for arrow, n in used.most_common() if arrow[0] == name][:5]:
        said = (f"`{verb}` to `{end}` ({n:,})" for (_, verb, end), n in common)
        reply.sentences.append(f"Its first notes link mostly by {_listed(said, quote='')}.")
    return reply


def _declaration(pack: Pack, type: PageType) -> Iterator[str]:
    entry = next(each for each in pack.section("page_types") if each["name"] == type.name)
    family = [pack.name, *(identity.partition("@")[0] for identity in pack.lineage)]
    yield f"`{type.name}` has the primitive {type.primitive}: {_MEANINGS[type.primitive]}."
    yield from [" ".join(type.description.split())] * bool(type.description)
    yield f"It is a type of the pack {', which extends '.join(family)}."
    ways = ["says so in its frontmatter"]
    ways += [f"lies under {_listed(type.path_prefixes, 'or')}"] if type.path_prefixes else []
    ways += (f"has {note_traits.in_words(condition)}" for condition in entry.get("when", ()))
    yield f"A note has this type if it {_listed(ways, 'or', '')}."
    inherited = [words for key, words in _INHERITED.items() if key not in entry]
    own = [words for key, words in _INHERITED.items() if key in entry]
    if inherited:
        rest = f", and itself sets {_listed(own, quote='')}" if own else ""
        yield f"It inherits {_listed(inherited, quote='')} from {type.primitive}{rest}."
    if type.link_types:
        yield f"Its usual verbs are {_listed(type.link_types)}."
    ranks, reads = ("" if on else " not" for on in (type.expert_routing, type.extractable))
    yield f"It is{ranks} ranked by `experts`, and is{reads} read by memory's extractors."
    if type.rubric:
        yield f"Its completeness is scored by the rubric `{type.rubric}`."


def _fields(type: PageType) -> Iterator[str]:
    places: Mapping[str, tuple[Field, ...]] = {
        "": type.fields,
        " in its frontmatter": type.frontmatter,
    }
    for place, fields in places.items():
        for required, word in ((True, "must"), (False, "may")):
            if names := [each.name for each in fields if each.required == required]:
                yield f"It {word} have {_listed(names)}{place}."


def _queries(pack: Pack, name: str, counts: Mapping[str, int]) -> Iterator[str]:
    own = f"The source has {counts[name]:,} of this type"
    if others := [f"`{other}` ({count:,})" for other, count in counts.items() if other != name]:
        total = sum(counts.values())
        also = _listed(others, quote="")
        yield f"{own}. Through its aliases, a query for it also finds {also}: {total:,} in all."
    else:
        yield f"{own}, and a query for it finds no other type."
    if kinds := [each for each in pack.closure(name, TYPE_MATCH_SUBTYPES) if each not in counts]:
        yield f"It is aliased by {_listed(kinds)}, which `--subtypes` finds too."


def diff_packs(view: View, request: api.DiffPacksRequest) -> api.DiffPacksResponse:
    """List the differences between two packs' merged manifests."""
    before, after = (
        pack_asked_for(view, ref, request.source) for ref in (request.before, request.after)
    )
    reply = api.DiffPacksResponse(before=summary(before), after=summary(after))
    old, new = _keyed(before), _keyed(after)
    reply.differences.extend(_differences("", old, new))
    # The first prefix, condition or cue that fits wins, so order is a difference too.
    for section in ("page_types", "link_types"):
        orders = [
            [n for n in one[section] if n in other[section]]
            for one, other in ((old, new), (new, old))
        ]
        reply.differences.extend(_differences(f"{section}.(order)", *orders))
    return reply


def _keyed(pack: Pack) -> dict[str, Any]:
    manifest = dict(pack.manifest)
    for section, key in NAMED_BY.items():
        manifest[section] = {snake(entry[key]): entry for entry in pack.section(section)}
    links = pack.section("frontmatter_links")
    manifest["frontmatter_links"] = {f"{e['page_type']}.{e['link_type']}": e for e in links}
    manifest["extends"] = [identity.partition("@")[0] for identity in pack.lineage] or None
    return manifest


def _differences(path: str, old: Any, new: Any) -> Iterator[api.PackDifference]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(f"{path}.{key}" if path else key, old.get(key), new.get(key))
    elif old != new:
        texts = [
            "" if each is None else json.dumps(each, ensure_ascii=False) for each in (old, new)
        ]
        yield api.PackDifference(path=path, before=texts[0], after=texts[1])
