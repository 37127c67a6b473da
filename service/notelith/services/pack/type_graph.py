"""A pack's types, with the aliases and verbs that it declares and that the notes use."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

from notelith._native import snake
from notelith.core.names import id_number
from notelith.engine.view import View
from notelith.schema.pack import ANY_PAGE_TYPE, DEFAULT_TYPE, Pack, can_be_inferred
from notelith.schema.picoschema import FieldKind
from notelith.services.schema import name_hints
from notelith.services.schema.packs import pack_asked_for, summary
from notelith.services.schema.validation import catalog_of, group_by_type
from notelith.store.tables import Source
from notelith.v1 import pack_service_pb2 as api
from notelith.v1.note_pb2 import Node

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
    """The ids of a source's notes, by each of their types in snake case."""
    found: dict[str, list[int]] = {}
    for type, ids in group_by_type(view, catalog_of(view, source), view.ids(source.name)).items():
        found.setdefault(snake(type), []).extend(ids)
    return found


def used(view: View, source: Source, type: str, ids: list[int]) -> Counter[Arrow]:
    """Count the typed links of a type's first notes, by their end types and verb."""
    default, found = view.stored_pack(source.applied_pack).default_verb, Counter[Arrow]()
    catalog = catalog_of(view, source)

    def types(note: Node) -> list[str]:
        lists = view.graph.listed_types([id_number(note.id) or 0]) if ", " in note.type else ()
        return [*map(snake, catalog.types_of(note.type, lists[0][1] if lists else ()))]

    for parsed in view.parsed(source, sorted(ids)[:_READ_PER_TYPE]):
        for link in parsed.relations:
            if link.type != default and link.target_note.id:
                subjects = types(link.subject_note) if link.subject_note.id else [type]
                for ends in product(subjects, types(link.target_note)):
                    start, end = reversed(ends) if link.inbound else ends
                    found[start, link.type, end] += 1
    return found


def get_type_graph(view: View, request: api.GetTypeGraphRequest) -> api.GetTypeGraphResponse:
    """Return the types with their note counts, and the declared and used edges between them."""
    source, pack = view.source(request.source), pack_asked_for(view, request.pack, request.source)
    reply = api.GetTypeGraphResponse(pack=summary(pack), revision=view.revision)
    links, rules, notes = Counter[Arrow](), set(declared(pack)), dict[str, list[int]]()
    aliased = {snake(alias): type for type in pack.types.values() for alias in type.aliases}

    def spelt(name: str) -> str:
        """The pack's spelling of a type: `author`, where that has the alias `authors`."""
        one = name_hints.singular(name)
        return one if name not in pack.types and (one, "", name) in rules else name

    for name, ids in by_type(view, source).items():
        notes.setdefault(spelt(name), []).extend(ids)
    for name in (*pack.types, *sorted(notes.keys() - pack.types.keys())):
        primitive = known.primitive if (known := pack.types.get(name) or aliased.get(name)) else ""
        reply.types.add(name=name, primitive=primitive, note_count=len({*notes.get(name, ())}))
    for name in sorted(notes, key=lambda name: -len(notes[name]))[:_MOST_TYPES_READ]:
        for (start, verb, end), count in used(view, source, name, [*{*notes[name]}]).items():
            links[spelt(start), verb, spelt(end)] += count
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
