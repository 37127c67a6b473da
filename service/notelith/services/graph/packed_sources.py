"""What a source's pack and schemas decide about queries, in the form that the engine takes."""

import hashlib
from typing import NamedTuple
from weakref import WeakKeyDictionary

from notelith import _native
from notelith._native import snake
from notelith.engine.view import View
from notelith.schema.catalog import Catalog, Compiled
from notelith.schema.ontology import ontology_of
from notelith.services.schema.validation import catalog_of
from notelith.store.tables import Source
from notelith.v1.note_pb2 import TypeMatch


class QuerySource(NamedTuple):
    """A source, ready for the engine."""

    native: _native.QuerySource
    # A hash of all that decides what is made of its notes. If it changes, the graph is built anew.
    digest: str


_prepared: WeakKeyDictionary[Catalog, tuple[Source, QuerySource]] = WeakKeyDictionary()


def prepare(view: View, source: Source) -> QuerySource:
    """Compile a source for queries, or find it compiled."""
    catalog = catalog_of(view, source)
    known = _prepared.get(catalog)
    if known is None or known[0] != source:
        known = _prepared[catalog] = source, _compile(view, source, catalog)
    return known[1]


def _fields(schema: Compiled) -> list[tuple[str, str, bool]]:
    declared = (*schema.definition.fields, *schema.definition.frontmatter)
    return [(snake(field.name), field.kind.value, field.many) for field in declared]


def _compile(view: View, source: Source, catalog: Catalog) -> QuerySource:
    pack = catalog.pack
    typed = ((snake(name), catalog.for_type(name)) for name in catalog.known_types())
    by_type = {name: _fields(schema) for name, schema in typed if schema}
    by_name = {name: _fields(schema) for name, schema in catalog.by_name().items()}
    labels = {snake(name) for own in pack.types.values() for name in (own.name, *own.aliases)}
    closures = [
        {label: pack.closure(label, match) for label in labels}
        for match in sorted(TypeMatch.values())
    ]
    inverses = {
        snake(verb["inverse"]): [*map(snake, pack.inverse_of(verb["inverse"]))]
        for verb in pack.section("link_types")
        if "inverse" in verb
    }
    facts = ontology.native if (ontology := ontology_of(pack)) else None
    native = _native.QuerySource(
        view.rules(source),
        facts,
        by_type,
        by_name,
        closures,
        inverses,
    )
    options = source.date_order, source.link_order, source.dialect, source.page_naming
    inputs = source.name, source.applied_pack, pack.identity, options, by_type, by_name
    return QuerySource(native, hashlib.sha256(ascii(inputs).encode()).hexdigest())
