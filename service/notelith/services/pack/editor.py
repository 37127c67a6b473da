"""Editing a pack: its files, the one in the store, or a new child of a bundled one."""

import json
import re
from dataclasses import replace

from notelith._native import snake
from notelith.core import limits
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import DEFAULT_SOURCE, source_name
from notelith.engine.change import Change
from notelith.lookup import source_packs
from notelith.lookup.source_packs import writable_source
from notelith.schema import nodes
from notelith.schema.lint import lint
from notelith.schema.pack import Pack, narrows
from notelith.schema.versions import breaking_changes, least_version
from notelith.services.pack import manifest_text
from notelith.services.schema.pack_choice import keep, use_pack
from notelith.services.schema.packs import (
    files_of,
    pack_asked_for,
    problems_of,
    resolve_request,
    summary,
)
from notelith.v1 import pack_service_pb2 as api
from notelith.v1.finding_pb2 import SEVERITY_ERROR
from notelith.v1.schema_service_pb2 import PackFile, PackFiles, UsePackRequest


def _edit(edit: api.PackEdit) -> manifest_text.Edit:
    try:
        entry = nodes.load(edit.entry)
    except nodes.Fault as fault:
        raise invalid("entry", fault.cause) from None
    if not isinstance(entry, dict):
        raise invalid("entry", "must be a map")
    return edit.section or "page_types", json.loads(json.dumps(entry)), edit.remove


def _start_of_child(change: Change, request: api.EditPackRequest, parent: Pack) -> PackFiles:
    own = source_name(request.source)
    name = request.new_name or ("local" if own == DEFAULT_SOURCE else f"local-{own.lower()}")
    if not request.new_name:
        name = re.sub(r"[^a-z0-9._-]", "-", name)
        taken = set(source_packs.pack_names(change))
        name = next(
            n for n in (name, *(f"{name}-{k}" for k in range(2, len(taken) + 3))) if n not in taken
        )
    elif name in source_packs.pack_names(change):
        raise NotelithError(Reason.INVALID_PACK, f"there is a pack named {name} already", pack=name)
    content = manifest_text.new_manifest(name, parent.name)
    return PackFiles(files=[PackFile(name=f"{name}.yaml", content=content)])


def edit_pack(change: Change, request: api.EditPackRequest) -> api.EditPackResponse:
    """Edit a pack and return its new text. Editing an active bundled pack creates a child of it."""
    limits.check("edits_per_request", len(request.edits), "the number of edits")
    if bool(request.edits) == bool(request.content):
        raise invalid("edits", "or content must be given, and not both")
    old, choice = (
        pack_asked_for(change, request.pack, request.source),
        request.pack.WhichOneof("choice"),
    )
    if request.identity not in ("", old.identity):
        raise NotelithError(Reason.STALE_ETAG, f"the pack has changed, and is now {old.identity}")
    is_new = choice != "files" and summary(old).bundled
    active = source_packs.find_active(change, source_name(request.source))
    if is_new and (choice or request.content or active.tier not in (3, 4, 7)):
        named = "" if choice else f", named by {active.origin}"
        raise invalid(
            "pack", f"{old.name} is bundled{named}: `notelith schema fork` makes a copy to edit"
        )
    files = request.pack.files if choice == "files" else files_of(change, old)
    files = _start_of_child(change, request, old) if is_new else files
    if not files.files or (
        not choice and active.tier in (2, 5, 6) and not source_packs.kept_pack(change, old.name)
    ):
        raise invalid("pack", f"{old.name} is a file that {active.origin} names: edit that file")

    known = {
        p.message for p in lint(resolve_request(change, files)) if p.severity == SEVERITY_ERROR
    }
    main = files.files[0]
    *leading, patch = old.version.split(".")
    version = (
        {}
        if is_new or choice == "files"
        else {"version": ".".join([*leading, str(int(patch) + 1)])}
    )
    edits = map(_edit, request.edits)
    main.content = request.content or manifest_text.edited(main.content, edits, old, version)
    resolved = resolve_request(change, files)
    if version and request.edits and any(breaking_changes(old, resolved.pack)):
        version = {"version": ".".join(map(str, least_version(old, resolved.pack)))}
        main.content = manifest_text.edited(main.content, (), old, version)
        resolved = resolve_request(change, files)
    # A pack that sets `prefix_match` has made its choice, and gets the lint's warning instead.
    is_open = request.edits and "prefix_match" not in resolved.pack.manifest
    if is_open and _outrun(resolved.pack) - _outrun(old):
        main.content = manifest_text.edited(main.content, (), old, manifest_text.LONGEST_PREFIX)
        resolved = resolve_request(change, files)
    reply = api.EditPackResponse(
        pack=summary(resolved.pack),
        content=main.content,
        problems=lint(resolved) if choice == "files" else problems_of(change, resolved),
    )
    for problem in reply.problems:
        if problem.severity == SEVERITY_ERROR and problem.message not in known:
            raise NotelithError(
                Reason.INVALID_PACK, f"{problem.file}:{problem.line}: {problem.message}"
            )
    if choice == "files":
        return reply
    if not is_new and resolved.pack.name != old.name:
        raise invalid("content", f"renames {old.name}: `notelith schema fork` does that")
    keep(change, resolved.pack, files)
    for scope in _scopes(change, request, old, is_new, active.tier):
        reply.sources.extend(
            use_pack(change, UsePackRequest(source=scope, name=resolved.pack.name)).sources
        )
    if not reply.sources and not choice:
        reply.sources.extend(use_pack(change, UsePackRequest(source=request.source)).sources)
    return reply


def _outrun(pack: Pack) -> set[tuple[str, str]]:
    """The prefixes, with their types, that never match because a wider one is tried first."""
    return {
        (prefix, type)
        for at, (prefix, type) in enumerate(pack.prefixes)
        if any(rival != type and narrows(prefix, other) for other, rival in pack.prefixes[:at])
    }


def _scopes(
    change: Change, request: api.EditPackRequest, old: Pack, is_new: bool, tier: int
) -> list[str]:
    """The sources that should switch to the edited pack. The empty name means the whole store."""
    if is_new:
        return [request.source or (DEFAULT_SOURCE if tier == 3 else "")]
    choosers = [("", change.snapshot.settings().pack_choices)]
    choosers += [(source.name, source.pack_choices) for source in change.snapshot.sources()]
    return [name for name, choices in choosers if source_packs.chosen(choices) == old.identity]


def dismiss_types(change: Change, request: api.DismissTypesRequest) -> api.DismissTypesResponse:
    """Stop proposing these undeclared types for a source, or with `restore` propose them again."""
    source = writable_source(change, change.source(request.source).name)
    old, named = set(source.dismissed_types), {snake(type[:1000]) for type in request.types} - {""}
    types = tuple(sorted(old - named if request.restore else old | named))
    limits.check("pack_list_items", len(types), "the number of dismissed types")
    change.set_source(replace(source, dismissed_types=types))
    return api.DismissTypesResponse(types=types)
