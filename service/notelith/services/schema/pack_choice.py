"""Choosing a pack, and setting a source's mode."""

from collections import Counter
from dataclasses import replace
from pathlib import PurePath

from notelith._native import snake
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import source_name
from notelith.engine.change import Change
from notelith.lookup import source_packs
from notelith.schema.bundled import base_pack
from notelith.schema.catalog import Catalog
from notelith.schema.memory_sections import CLOSED, vocabulary
from notelith.schema.pack import DEFAULT_TYPE, Pack
from notelith.services.schema.packs import problems_of, resolve_request, summary
from notelith.services.schema.validation import MODES, catalog_of, check
from notelith.store.tables import PackChoice, PackChoices, Source
from notelith.v1 import schema_service_pb2 as api
from notelith.v1.finding_pb2 import FINDING_CODE_UNKNOWN_TYPE, SEVERITY_ERROR, Finding

CHOICES_KEPT = 100
_MAX_FINDINGS = 1_000


def use_pack(change: Change, request: api.UsePackRequest) -> api.UsePackResponse:
    """Record any choice of pack, and apply the active pack to one source or to all.

    Unless forced, it is refused if notes in a strict source would gain errors.
    """
    reply = api.UsePackResponse()
    if request.WhichOneof("choice"):
        _choose(change, request, reply)
    offences: list[Finding] = []
    for source in [change.source(request.source)] if request.source else change.every_source():
        reply.sources.append(_apply(change, source, offences))
    reply.findings.extend(offences[:_MAX_FINDINGS])
    reply.finding_count = len(offences)
    if offences and not (request.force or request.validate_only):
        notes = len({(finding.source, finding.path) for finding in offences})
        message = (
            f"nothing was switched: {notes:,} of the notes in strict sources would have "
            f"errors, starting with {offences[0].path}: {offences[0].message}"
        )
        raise NotelithError(
            Reason.SCHEMA_VIOLATION, message, reply.findings, finding_count=len(offences)
        )
    return reply


def _choose(change: Change, request: api.UsePackRequest, reply: api.UsePackResponse) -> None:
    source = None
    if request.source:
        source = change.snapshot.source(source_name(request.source)) or _new_source(change, request)
    choices = (source or change.snapshot.settings()).pack_choices
    pack = _pack_asked_for(change, request, choices, reply)
    identity = change.add_pack(pack) if pack else ""
    if pack:
        reply.pack.CopyFrom(summary(pack))
    if before := source_packs.chosen(choices):
        reply.previous.CopyFrom(summary(change.stored_pack(before)))
    if identity != before:
        choice = PackChoice(change.revision, change.time, change.call.actor, identity)
        choices = (*choices, choice)[-CHOICES_KEPT:]
    if source:
        change.set_source(replace(source, pack_choices=choices))
    else:
        change.set_settings(replace(change.snapshot.settings(), pack_choices=choices))


def _new_source(change: Change, request: api.UsePackRequest) -> Source:
    """Make a source under the default pack, so that a broken later tier cannot block the choice."""
    if request.WhichOneof("choice") in ("previous", "unset"):
        change.source(request.source)
    return Source(source_name(request.source), change.add_pack(base_pack()))


def _pack_asked_for(
    change: Change, request: api.UsePackRequest, choices: PackChoices, reply: api.UsePackResponse
) -> Pack | None:
    match request.WhichOneof("choice"):
        case "name":
            return source_packs.pack_named(change, request.name)
        case "files":
            resolved = resolve_request(change, request.files)
            reply.problems.extend(problems_of(change, resolved))
            keep(change, resolved.pack, request.files)
            return resolved.pack
        case "previous" if request.previous:
            if not choices:
                whose = f"the source {request.source}" if request.source else "the store"
                message = f"no pack has been chosen for {whose}, so there is none to go back from"
                raise NotelithError(Reason.PACK_NOT_FOUND, message, pack="")
            identity = source_packs.chosen(choices[:-1])
            return change.stored_pack(identity) if identity else None
        case "unset" if request.unset:
            return None
        case other:
            raise invalid(str(other), "is false: set it to true, or leave it out")


def _check_version(change: Change, pack: Pack) -> None:
    """Refuse a pack that changes a closed vocabulary without changing its version."""
    known = source_packs.kept_pack(change, pack.name) or source_packs.bundled_pack(pack.name)
    if known and known.version == pack.version:
        for section in CLOSED:
            if vocabulary(known.section(section)) != vocabulary(pack.section(section)):
                message = (
                    f"{pack.name} {pack.version} is already known with other `{section}`: "
                    "give the pack a new version"
                )
                raise NotelithError(Reason.INVALID_PACK, message, pack=pack.name)


def keep(change: Change, pack: Pack, files: api.PackFiles) -> None:
    """Store a pack under its name, with its files. A bundled pack's name always means that pack."""
    _check_version(change, pack)
    written = [(PurePath(file.name or "pack").name, file.content) for file in files.files]
    change.txn.set_pack_files(change.add_pack(pack), written)
    if not source_packs.bundled_pack(pack.name):
        settings = change.snapshot.settings()
        named = dict(settings.named_packs) | {pack.name: pack.identity}
        change.set_settings(replace(settings, named_packs=tuple(sorted(named.items()))))


def _apply(change: Change, source: Source, offences: list[Finding]) -> api.SourceSwitch:
    active = source_packs.find_active(change, source.name)
    switch = api.SourceSwitch(
        source=source.name, identity=active.pack.identity, tier=active.tier, origin=active.origin
    )
    if active.pack.identity == source.applied_pack:
        return switch
    switch.changed = True
    ids, old_pack = change.ids(source.name), change.stored_pack(source.applied_pack)
    is_strict = source.schema_mode == api.SCHEMA_MODE_STRICT
    known_errors = set()
    if is_strict:
        known_errors = set(
            map(_key, check(change, source, catalog_of(change, source, old_pack), ids))
        )
    before = _type_counts(change, ids)
    source = source_packs.apply_active_pack(change, source.name)
    after = _type_counts(change, ids)
    for type in sorted(before | after):
        if before[type] != after[type]:
            switch.types.add(type=type, count_before=before[type], count_after=after[type])
    if is_strict:
        catalog = catalog_of(change, source)
        for finding in check(change, source, catalog, ids):
            if finding.code == FINDING_CODE_UNKNOWN_TYPE:
                type = change.note(change.graph.id_at(source.name, finding.path) or 0).type
                finding.suggestion = _replacement(type, old_pack, catalog)
                offences.append(finding)
            elif finding.severity == SEVERITY_ERROR and _key(finding) not in known_errors:
                offences.append(finding)
    return switch


def _key(finding: Finding) -> tuple[object, ...]:
    return finding.path, finding.field, finding.code, finding.line, finding.severity


def _type_counts(change: Change, ids: list[int]) -> Counter[str]:
    counts = Counter[str]()
    for type, typed in change.graph.types_of(ids).items():
        counts[snake(type)] += len(typed)
    return counts


def _replacement(type: str, old_pack: Pack, catalog: Catalog) -> str:
    """A type that the new pack accepts: one named alike, one that this aliased, or the default."""
    old = old_pack.types.get(snake(type))
    aliased = (alias for alias in (old.aliases if old else ()) if catalog.knows(alias))
    return catalog.nearest_type(type) or next(aliased, DEFAULT_TYPE)


def update_schema_mode(
    change: Change, request: api.UpdateSchemaModeRequest
) -> api.UpdateSchemaModeResponse:
    """Set a source's validation mode to off, warn or strict."""
    if request.mode not in MODES:
        raise invalid("mode", "must be off, warn or strict")
    source = source_packs.writable_source(change, request.source)
    change.set_source(replace(source, schema_mode=request.mode))
    return api.UpdateSchemaModeResponse(mode=request.mode)
