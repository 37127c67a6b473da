"""A type against its notes: inference, drift and export."""

import json
from collections.abc import Mapping
from typing import Any

from notelith._native import snake
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import shown
from notelith.engine.view import View
from notelith.lookup.source_packs import active_pack
from notelith.schema import inference, nodes
from notelith.schema.catalog import Catalog, Compiled
from notelith.schema.close_matches import closest
from notelith.schema.json_schema import object_schema, to_json_schema
from notelith.schema.usage import Usage
from notelith.services.schema.validation import NOTES_AT_ONCE, catalog_of
from notelith.store.tables import Source
from notelith.v1 import schema_service_pb2 as api

_MAX_EXCLUDED = 100


def _open(view: View, source_name: str, pack: str = "") -> tuple[Source, Catalog]:
    source = view.source(source_name)
    return source, catalog_of(view, source, active_pack(view, source.name, pack))


def _usage(view: View, source: Source, type: str) -> Usage:
    if not type.strip():
        raise invalid("type", "is missing: give a type of note")
    usage = Usage(view.stored_pack(source.applied_pack).default_verb)
    ids = view.ids(source.name, [type])
    for at in range(0, len(ids), NOTES_AT_ONCE):
        for note in view.parsed(source, ids[at : at + NOTES_AT_ONCE]):
            usage.add(note)
    return usage


def _threshold(request: api.InferSchemaRequest | api.DiffSchemaRequest) -> float:
    if not 0 <= request.threshold <= 1:
        raise invalid("threshold", f"is {request.threshold}, and must be from 0 to 1")
    return request.threshold if request.HasField("threshold") else inference.DEFAULT_THRESHOLD


def _schema(catalog: Catalog, name: str) -> Compiled:
    if snake(name) not in catalog.by_entity and (faults := catalog.faults([name])):
        fault = faults[0]
        message = f"{fault.path}:{fault.line}: {fault.message}"
        raise NotelithError(Reason.SCHEMA_VIOLATION, message, [fault])
    if found := catalog.for_type(name) or catalog.named(name):
        return found
    meant = closest(name, catalog.known_types())
    hint = f"did you mean `{meant}`?" if meant else "`notelith schema infer` proposes one"
    message = f"there is no schema for {shown(name)}; {hint}"
    raise NotelithError(Reason.SCHEMA_NOT_FOUND, message, type=name[:200])


def infer_schema(view: View, request: api.InferSchemaRequest) -> api.InferSchemaResponse:
    """Propose a schema for a type from the fields that its notes use."""
    source, catalog = _open(view, request.source)
    threshold = _threshold(request)
    reply = inference.propose(request.type.strip(), _usage(view, source, request.type), threshold)
    del reply.excluded[_MAX_EXCLUDED:]
    if existing := catalog.by_entity.get(snake(request.type)):
        reply.existing_path = existing.definition.path
    reply.revision = view.revision
    return reply


def diff_schema(view: View, request: api.DiffSchemaRequest) -> api.DiffSchemaResponse:
    """Report where a type's notes have drifted from its schema."""
    source, catalog = _open(view, request.source, request.pack)
    compiled, threshold = _schema(catalog, request.type), _threshold(request)
    usage = _usage(view, source, compiled.definition.entity)
    return api.DiffSchemaResponse(
        note_count=usage.notes,
        drift=inference.drift(compiled, usage, threshold),
        schema=compiled.definition.path or catalog.pack.name,
        revision=view.revision,
    )


def export_schema(view: View, request: api.ExportSchemaRequest) -> api.ExportSchemaResponse:
    """Convert a type's schema, or given Picoschema text, to JSON Schema."""
    _, catalog = _open(view, request.source, request.pack)

    def vocabulary(name: str) -> Mapping[str, Any] | None:
        found = catalog.pack.vocabularies.get(snake(name))
        return {"enum": list(found.values)} if found and found.closed and name.islower() else None

    def schema_or_vocabulary(name: str) -> Mapping[str, Any] | None:
        found = catalog.named(name) if name[0].isupper() else None
        return object_schema(found.definition.fields, vocabulary) if found else vocabulary(name)

    def text(schema: Mapping[str, Any]) -> str:
        return json.dumps(schema, ensure_ascii=False, indent=2)

    if request.HasField("picoschema"):
        try:
            schema = to_json_schema(nodes.load(request.picoschema), schema_or_vocabulary)
        except nodes.Fault as fault:
            raise invalid("picoschema", f"line {fault.line or 1}: {fault.cause}") from None
        return api.ExportSchemaResponse(json_schema=text(schema))
    definition = _schema(catalog, request.type).definition
    reply = api.ExportSchemaResponse(json_schema=text(object_schema(definition.fields, vocabulary)))
    if definition.frontmatter:
        # Every note has keys that no schema is about.
        keys = object_schema(definition.frontmatter, vocabulary) | {"additionalProperties": True}
        reply.frontmatter_json_schema = text(keys)
    return reply
