"""A pack's types, with the aliases and verbs that it declares and that the notes use."""

from collections import Counter
from collections.abc import Iterator

from notelith._native import snake
from notelith.engine.view import View
from notelith.schema.pack import ANY_PAGE_TYPE, DEFAULT_TYPE, Pack, can_be_inferred
from notelith.schema.picoschema import FieldKind
from notelith.services.schema.packs import pack_asked_for, summary
from notelith.store.tables import Source
from notelith.v1 import pack_service_pb2 as api

_READ_PER_TYPE = 200
_MOST_TYPES_READ = 200

# From a type, by a verb, to a type. An alias has no verb.
Arrow = tuple[str, str, str]


def declared(pack: Pack) -> Iterator[Arrow]:
    """Yield the aliases and typed links that the pack declares between types."""
    for name, type in pack.types.items():
        yield from ((name, "", snake(alias)) for alias in type.aliases)
        for field in (each for each in type.fields if each.kind is FieldKind.REFERENCE):
            target = snake(field.type_name)
            yield name, field.name, ANY_PAGE_TYPE if target == DEFAULT_TYPE else target
    for rule in pack.section("frontmatter_links"):
        ends = [snake(rule["page_type"]), ANY_PAGE_TYPE][
            :: -1 if rule.get("direction") == "in" else 1
        ]
        yield ends[0], rule["link_type"], ends[1]
    for verb in filter(can_be_inferred, pack.section("link_types")):
        pages, targets = (
            verb["inference"].get(k, [ANY_PAGE_TYPE]) for k in ("page_type", "target_type")
        )
        yield from (
            (snake(page), verb["name"], snake(target)) for page in pages for target in targets
        )


def by_type(view: View, source: Source) -> dict[str, list[int]]:
    """The ids of a source's notes, by their type in snake case."""
    found: dict[str, list[int]] = {}
    for type, ids in view.graph.types_of(view.ids(source.name)).items():
        found.setdefault(snake(type), []).extend(ids)
    return found


def used(view: View, source: Source, type: str, ids: list[int]) -> Counter[Arrow]:
    """Count the typed links of a type's first notes, by their end types and verb."""
    default, found = view.stored_pack(source.applied_pack).default_verb, Counter[Arrow]()
    for parsed in view.parsed(source, sorted(ids)[:_READ_PER_TYPE]):
        for link in parsed.relations:
            if link.type != default and link.target_note.id:
                ends = [snake(link.subject_note.type) or type, snake(link.target_note.type)]
                start, end = reversed(ends) if link.inbound else ends
                found[start, link.type, end] += 1
    return found


def get_type_graph(view: View, request: api.GetTypeGraphRequest) -> api.GetTypeGraphResponse:
    """Return the types with their note counts, and the declared and used edges between them."""
    source, pack = view.source(request.source), pack_asked_for(view, request.pack, request.source)
    reply = api.GetTypeGraphResponse(pack=summary(pack), revision=view.revision)
    notes, links, rules = by_type(view, source), Counter[Arrow](), set(declared(pack))
    for name in (*pack.types, *sorted(notes.keys() - pack.types.keys())):
        primitive = pack.types[name].primitive if name in pack.types else ""
        reply.types.add(name=name, primitive=primitive, note_count=len(notes.get(name, ())))
    for name in sorted(notes, key=lambda name: -len(notes[name]))[:_MOST_TYPES_READ]:
        links += used(view, source, name, notes[name])
    for arrow in sorted(rules | links.keys()):
        start, verb, end = arrow
        reply.edges.add(
            from_type=start,
            verb=verb,
            to_type=end,
            declared=arrow in rules,
            link_count=links[arrow],
        )
    return reply
