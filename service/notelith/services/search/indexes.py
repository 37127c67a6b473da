"""The RPCs that set search up and report on its indexes."""

from dataclasses import replace

from notelith.core.errors import NotelithError, Reason, invalid
from notelith.engine.change import Change
from notelith.engine.view import View
from notelith.lookup.source_packs import writable_source
from notelith.services.search import index_state, keywords, semantic_extra
from notelith.store.tables import Source
from notelith.v1 import search_service_pb2 as api

_MODEL_FIELDS = ("embedding_model", "rerank_model")
_MODEL_CHARACTERS = 4096


def configure_search(
    change: Change, request: api.ConfigureSearchRequest
) -> api.ConfigureSearchResponse:
    """Set whether a source uses hybrid search, and its models (local callers only)."""
    source = writable_source(change, change.source(request.source).name)
    models = {
        field.name: name for field, name in request.ListFields() if field.name in _MODEL_FIELDS
    }
    for field, name in models.items():
        if not change.call.local:
            message = f"{field} can be chosen only on the server's own machine"
            raise NotelithError(Reason.PERMISSION_DENIED, message)
        if len(name) > _MODEL_CHARACTERS or not name.isprintable():
            raise invalid(field, "is neither a model's name nor a folder")
    source = replace(source, **models)
    if request.HasField("hybrid"):
        if request.hybrid:
            semantic_extra.check_installed("hybrid search")
        source = replace(source, hybrid_search=request.hybrid)
    change.set_source(source)
    return api.ConfigureSearchResponse(settings=_settings(source))


def get_search_status(
    view: View, request: api.GetSearchStatusRequest
) -> api.GetSearchStatusResponse:
    """Report a source's search settings, and how up to date its indexes are."""
    status = _status(view, view.source(request.source))
    return api.GetSearchStatusResponse(status=status, revision=view.revision)


def update_search_index(
    view: View, request: api.UpdateSearchIndexRequest
) -> api.UpdateSearchIndexResponse:
    """Update or rebuild the keyword index and, with `embed`, embed some pending notes."""
    source = view.source(request.source)
    if request.embed:
        semantic_extra.require(view, "embedding")
    keywords.catch_up(view, rebuild=request.rebuild)
    if request.embed or _has_vectors(view):
        from notelith.services.search import vectors

        if request.embed:
            vectors.embed_some(view, [source])
        else:
            vectors.follow(view)
    return api.UpdateSearchIndexResponse(status=_status(view, source), revision=view.revision)


def _has_vectors(view: View) -> bool:
    return semantic_extra.installed() and index_state.vector_file(view).exists()


def _settings(source: Source) -> api.SearchSettings:
    return api.SearchSettings(
        hybrid=source.hybrid_search,
        embedding_model=semantic_extra.embedding_model(source),
        rerank_model=semantic_extra.rerank_model(source),
    )


def _status(view: View, source: Source) -> api.SearchStatus:
    status = api.SearchStatus(
        settings=_settings(source),
        indexed_revision=keywords.current(view, allow_stale=True).revision,
        note_count=len(view.ids(source.name)),
    )
    if _has_vectors(view):
        from notelith.services.search import vectors

        status.embedded_notes = vectors.embedded_count(view, source)
    return status
