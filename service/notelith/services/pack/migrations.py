"""Rewriting a source's notes by a pack's `mapping_rules`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from notelith._native import snake
from notelith.core.errors import NotelithError, Reason
from notelith.engine.change import Change
from notelith.lookup import source_packs
from notelith.markdown import additions, meaning
from notelith.markdown.document import Document, mismatch
from notelith.markdown.frontmatter import Setting, set_field
from notelith.schema.catalog import Catalog
from notelith.schema.pack import DEFAULT_TYPE, Pack
from notelith.schema.picoschema import Field, FieldKind
from notelith.schema.version_ranges import is_in_range
from notelith.services.note.renames import rename
from notelith.services.note.rewrites import Rewriter
from notelith.services.schema.packs import pack_asked_for, summary
from notelith.services.schema.validation import catalog_of, check, group_by_type
from notelith.v1 import pack_service_pb2 as api
from notelith.v1.edit_pb2 import NewObservation, NewRelation
from notelith.v1.finding_pb2 import FINDING_CODE_MISSING_FIELD, SEVERITY_ERROR, Finding

Rule = Mapping[str, Any]

# gbrain's placeholders: any type that the pack lacks, and the type that a note had.
_UNKNOWN_TYPE, _ORIGINAL_TYPE = "*unknown*", "*original_type*"


def migrate_notes(change: Change, request: api.MigrateNotesRequest) -> api.MigrateNotesResponse:
    """Apply the pack's renames in order, and then fill in required fields that have a default."""
    pack = pack_asked_for(change, request.pack, request.source)
    source = source_packs.writable_source(change, change.source(request.source).name)
    rewriter = Rewriter(change, source, ignore_lock=request.ignore_lock)
    rewriter.notices += _origin_notices(change, source.applied_pack, pack)
    rules = pack.section("mapping_rules")
    # The rule for unknown types must not take the notes that another rule names.
    for rule in sorted(rules, key=lambda rule: rule.get("from_type") == _UNKNOWN_TYPE):
        if rule["kind"] == "retype":
            _retype(rewriter, pack, rule)
        elif rule["kind"].startswith("rename_"):
            types = [rule["page_type"]] if "page_type" in rule else []
            kind = rule["kind"].removeprefix("rename_")
            rename(rewriter, change.ids(source.name, types), kind, rule["from"], rule["to"])
        elif rule["kind"] != "default" and (ids := change.ids(source.name, [rule["from_type"]])):
            rewriter.notices.append(
                f"the rule {rule['kind']} would delete notes, and is not applied: "
                f"{len(ids):,} of the type `{rule['from_type']}` stay"
            )
    own = [(r["page_type"], r["field"], r["value"]) for r in rules if r["kind"] == "default"]
    given = [(each.type, each.field, each.value) for each in request.defaults]
    defaults = {(snake(type), snake(field)): value for type, field, value in own + given}
    _fill_in(rewriter, catalog_of(change, source, pack), defaults)
    if not (rules or given):
        rewriter.notices.append(f"the pack {pack.name} has no mapping_rules")
    report = rewriter.report(
        skip_failures=request.skip_failures,
        with_diff=request.validate_only,
        validate=partial(_findings, rewriter, pack),
    )
    return api.MigrateNotesResponse(pack=summary(pack), rewrite=report)


def _origin_notices(change: Change, applied: str, pack: Pack) -> Iterator[str]:
    origin, current = pack.manifest.get("migration_from"), change.stored_pack(applied)
    if origin and current.identity != pack.identity:
        fits = False
        with suppress(ValueError):
            fits = is_in_range(current.version, origin.get("version", "*"))
        names = [identity.partition("@")[0] for identity in current.lineage]
        # A bundled pack may have several names.
        name = (bundled := source_packs.bundled_pack(origin["pack"])) and bundled.name
        if not (fits and current.name in (origin["pack"], name)) and origin["pack"] not in names:
            yield (
                f"the rules are for notes of {origin['pack']} {origin.get('version', '')}".strip()
                + f", and this source has {current.name} {current.version}"
            )


def _like(pattern: str) -> re.Pattern[str]:
    """Compile a pattern of SQL's LIKE, as gbrain's filters are."""
    parts = {"%": ".*", "_": "."}
    return re.compile("".join(parts.get(c) or re.escape(c) for c in pattern), re.DOTALL)


def _of_unknown_types(rewriter: Rewriter, pack: Pack) -> dict[str, list[int]]:
    """The notes whose one type neither the pack nor a rule has, by that type."""
    change, source = rewriter.change, rewriter.source
    catalog, found, spared = catalog_of(change, source, pack), {}, 0
    named = {
        snake(rule.get("from_type", ""))
        for rule in pack.section("mapping_rules")
        if rule["kind"] != "retype"
    }
    for type, ids in change.graph.types_of(change.ids(source.name)).items():
        if not catalog.knows(type) and snake(type) not in named:
            # Such a type says more than a name does, and one word cannot take its place.
            special = {id for id, _ in change.graph.listed_types(ids)}
            special.update(change.graph.linkers(source.name, [type]))
            found[type] = [id for id in ids if id not in special]
            spared += len(ids) - len(found[type])
    if spared:
        rewriter.notices.append(
            f"{spared:,} of the notes keep a type that the pack lacks, since it is a list or a link"
        )
    return found


def _retype(rewriter: Rewriter, pack: Pack, rule: Rule) -> None:
    change, old = rewriter.change, rule["from_type"]
    if old == _UNKNOWN_TYPE:
        by_type = _of_unknown_types(rewriter, pack)
    else:
        by_type = {old: change.ids(rewriter.source.name, [old])}
    for old, typed in by_type.items():
        ids = typed
        for key, name in (("path_filter", "path"), ("slug_filter", "permalink")):
            if key in rule:
                fits = _like(rule[key]).fullmatch
                ids = [id for id in ids if fits(getattr(change.note(id), name))]
        if subtype := rule.get("subtype"):
            setting = Setting(rule.get("subtype_field", "subtype"), subtype)
            setting = setting._replace(value=old if subtype == _ORIGINAL_TYPE else subtype)
            rewriter.edit(ids, partial(_with_subtype, setting))
        if snake(old) == DEFAULT_TYPE:
            rewriter.edit(ids, partial(_with_type, rule["to_type"]))
        else:
            rename(rewriter, ids, "type", old, rule["to_type"])


def _with_type(type: str, document: Document) -> Document:
    return set_field(document, Setting("type", type))


def _with_subtype(setting: Setting, document: Document) -> Document:
    if meaning.fields(document.parsed).get(setting.key) not in (None, setting.value):
        raise mismatch(f"it has another `{setting.key}` than the rule's, `{setting.value}`")
    return set_field(document, setting)


def _fill_in(rewriter: Rewriter, catalog: Catalog, defaults: Mapping[tuple[str, str], str]) -> None:
    change, source = rewriter.change, rewriter.source
    unused = dict(defaults)
    for type, ids in group_by_type(change, catalog, change.ids(source.name)).items():
        if not (schema := catalog.for_type(type)):
            continue
        lacking: dict[str, list[int]] = {}
        for finding in check(change, source, catalog, ids):
            if finding.code == FINDING_CODE_MISSING_FIELD:
                id = change.graph.id_at(source.name, finding.path) or 0
                lacking.setdefault(snake(finding.field), []).append(id)
        declared = [(field, False) for field in schema.definition.fields]
        declared += [(field, True) for field in schema.definition.frontmatter]
        for field, is_key in (each for each in declared if each[0].required):
            key = snake(type), snake(field.name)
            unused.pop(key, None)
            if (some := sorted(set(lacking.get(key[1], ())))) and key in defaults:
                rewriter.edit(some, partial(_with_default, field, is_key, defaults[key]))
            elif some:
                rewriter.notices.append(
                    f"{len(some):,} of the `{type}` notes lack `{field.name}`, which has no "
                    f"default: give one for {type}.{field.name}"
                )
    for type, name in unused:
        if change.ids(source.name, [type]) or not catalog.knows(type):
            rewriter.notices.append(f"`{type}` requires no `{name}`, so its default is not used")


def _with_default(field: Field, is_key: bool, value: str, document: Document) -> Document:
    is_link = field.kind is FieldKind.REFERENCE
    target = value.removeprefix("[[").removesuffix("]]")
    if is_key:
        text = f"[[{target}]]" if is_link else value
        is_typed = not field.many and field.kind is not FieldKind.STRING
        setting = Setting(field.name, [text] if field.many else text, is_link, is_typed=is_typed)
        return set_field(document, setting)
    if is_link:
        return additions.add_relation(document, NewRelation(type=field.name, target=target))
    return additions.add_observation(document, NewObservation(category=field.name, content=value))


def _findings(rewriter: Rewriter, pack: Pack, ids: Sequence[int]) -> list[Finding]:
    """Validate under the pack that the notes are migrated to, which may not be active yet."""
    change, source = rewriter.change, rewriter.source
    findings = list(check(change, source, catalog_of(change, source, pack), ids))
    if errors := [finding for finding in findings if finding.severity == SEVERITY_ERROR]:
        notes = len({finding.path for finding in errors})
        message = (
            f"nothing was changed: {notes:,} of the notes would have errors under {pack.name}, "
            f"starting with {errors[0].path}: {errors[0].message}"
        )
        raise NotelithError(Reason.SCHEMA_VIOLATION, message, errors, path=errors[0].path)
    return findings
