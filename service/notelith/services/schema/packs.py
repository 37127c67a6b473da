"""Reading packs: the active one, any by name or from files, and the history of choices."""

import json
from functools import partial
from typing import Any

from notelith.core import limits
from notelith.core.errors import invalid
from notelith.core.times import to_timestamp
from notelith.engine.pagination import Pager
from notelith.engine.view import View
from notelith.lookup import source_packs
from notelith.schema.bundled import bundled_file
from notelith.schema.inheritance import Resolved, resolve_bundled, resolve_files
from notelith.schema.lint import lint, not_acted_on, version_problems
from notelith.schema.pack import Pack, PageType, can_be_inferred
from notelith.schema.picoschema import Field
from notelith.v1 import schema_service_pb2 as api
from notelith.v1.note_pb2 import TYPE_MATCH_CLOSURE


def summary(pack: Pack) -> api.PackSummary:
    """Describe a pack as a `PackSummary`."""
    bundled = source_packs.bundled_pack(pack.name)
    return api.PackSummary(
        name=pack.name,
        version=pack.version,
        identity=pack.identity,
        description=pack.manifest.get("description", ""),
        bundled=bundled is not None and bundled.identity == pack.identity,
        type_count=len(pack.section("page_types")),
        verb_count=len(pack.section("link_types")),
    )


def resolve_request(view: View, sent: api.PackFiles) -> Resolved:
    """Load a pack from a request's files, looking in the store for packs that it needs."""
    if not sent.files:
        raise invalid("files", "is empty: give the pack's manifest")
    limits.check("pack_files", len(sent.files), "the number of pack files")
    files = [(file.name or "pack", file.content) for file in sent.files]
    return resolve_files(files, partial(source_packs.kept_pack, view))


def problems_of(view: View, resolved: Resolved) -> list[api.PackProblem]:
    """A pack's likely mistakes, its version's among them. Call it before the pack is stored."""
    return lint(resolved) + version_problems(
        resolved, source_packs.kept_pack(view, resolved.pack.name)
    )


def get_active_pack(view: View, request: api.GetActivePackRequest) -> api.GetActivePackResponse:
    """Report a source's active pack, where it was chosen, and the pack last applied."""
    source = view.source(request.source)
    pack, tier, origin = source_packs.find_active(view, source.name, request.pack)
    # The default source is derived under whatever is active at its first write.
    is_written = view.snapshot.source(source.name) is not None
    return api.GetActivePackResponse(
        name=pack.name,
        version=pack.version,
        identity=pack.identity,
        tier=tier,
        origin=origin,
        applied_identity=source.applied_pack if is_written else pack.identity,
        mode=api.SchemaMode.ValueType(source.schema_mode) or api.SCHEMA_MODE_WARN,
        revision=view.revision,
    )


def list_packs(view: View, request: api.ListPacksRequest) -> api.ListPacksResponse:
    """List a page of the bundled and stored packs, by name."""
    pager = Pager(view, request)
    rest = [name for name in source_packs.pack_names(view) if name >= pager.start.decode()]
    return api.ListPacksResponse(
        packs=[summary(source_packs.pack_named(view, name)) for name in rest[: pager.size]],
        next_page_token=pager.token(rest[pager.size].encode() if len(rest) > pager.size else None),
    )


def files_of(view: View, pack: Pack) -> api.PackFiles:
    """A pack's original files. There are none for a pack that only a settings file names."""
    is_bundled = summary(pack).bundled
    files = [bundled_file(pack.name)] if is_bundled else view.snapshot.pack_files(pack.identity)
    return api.PackFiles(files=[api.PackFile(name=name, content=text) for name, text in files])


def pack_asked_for(view: View, request: Any, source: str) -> Pack:
    """The pack that a request gives by `files` or `name`, or else the source's active pack."""
    if request.HasField("files"):
        return resolve_request(view, request.files).pack
    if request.HasField("name"):
        return source_packs.pack_named(view, request.name)
    return source_packs.active_pack(view, view.source(source).name)


def _manifest_text(pack: Pack) -> str:
    return json.dumps(pack.manifest, ensure_ascii=False, indent=2)


def page_type(pack: Pack, type: PageType) -> api.PageType:
    """Convert a pack's type to its API message."""

    def names(fields: tuple[Field, ...]) -> list[str]:
        return [field.name + "?" * (not field.required) for field in fields]

    return api.PageType(
        name=type.name,
        primitive=type.primitive,
        description=type.description,
        path_prefixes=type.path_prefixes,
        aliases=type.aliases,
        closure=pack.closure(type.name, TYPE_MATCH_CLOSURE),
        extractable=type.extractable,
        expert_routing=type.expert_routing,
        link_types=type.link_types,
        fields=names(type.fields),
        frontmatter=names(type.frontmatter),
        rubric=type.rubric,
    )


def get_pack(view: View, request: api.GetPackRequest) -> api.GetPackResponse:
    """Return a pack's types, verbs, merged manifest and files."""
    pack = pack_asked_for(view, request, request.source)
    reply = api.GetPackResponse(
        pack=summary(pack),
        extends=pack.lineage,
        default_link_type=pack.default_verb,
        takes_kinds=pack.section("takes_kinds"),
        manifest=_manifest_text(pack),
        files=request.files if request.HasField("files") else files_of(view, pack),
    )
    reply.page_types.extend(page_type(pack, type) for type in pack.types.values())
    for verb in pack.section("link_types"):
        inferred = can_be_inferred(verb)
        reply.link_types.add(name=verb["name"], inverse=verb.get("inverse"), inferred=inferred)
    return reply


def lint_manifest(view: View, request: api.LintPackRequest) -> api.LintPackResponse:
    """Lint a pack's manifest alone, and list the keys that Notelith ignores."""
    if request.HasField("files"):
        resolved = resolve_request(view, request.files)
        pack = resolved.pack
    else:
        pack = pack_asked_for(view, request, request.source)
        bundled = resolve_bundled(pack.name) if summary(pack).bundled else None
        # The store keeps no file, so the lines are those of the manifest that GetPack gives.
        resolved = bundled or resolve_files([(f"{pack.name} (merged)", _manifest_text(pack))])
    return api.LintPackResponse(
        pack=summary(pack), problems=problems_of(view, resolved), ignored=not_acted_on(resolved)
    )


def list_pack_history(
    view: View, request: api.ListPackHistoryRequest
) -> api.ListPackHistoryResponse:
    """List a page of the pack choices of a source or of the store, newest first."""
    holder = view.source(request.source) if request.source else view.snapshot.settings()
    pager, choices = Pager(view, request), holder.pack_choices
    (start,) = pager.numbers(1)
    reply = api.ListPackHistoryResponse()
    for at, (revision, time, actor, identity) in reversed(list(enumerate(choices))):
        if start and revision > start:
            continue
        if len(reply.choices) == pager.size:
            reply.next_page_token = pager.number_token(revision)
            break
        reply.choices.add(
            revision=revision,
            time=to_timestamp(time),
            actor=actor,
            identity=identity,
            previous_identity=source_packs.chosen(choices[:at]),
        )
    return reply
