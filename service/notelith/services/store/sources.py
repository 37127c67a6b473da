"""Creating, changing, listing and deleting sources."""

from dataclasses import replace
from typing import Any

from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import source_name
from notelith.engine.change import REDERIVE_NOTES, Change
from notelith.engine.pagination import Pager
from notelith.engine.view import View
from notelith.lookup.source_packs import writable_source
from notelith.services.note.dialects import page_naming_of
from notelith.store.tables import Source
from notelith.v1 import store_service_pb2 as api
from notelith.v1.note_pb2 import Dialect, PageNaming

_OPTIONS: dict[str, tuple[Any, str]] = {
    "date_order": (api.DateOrder, "DateOrder"),
    "link_order": (api.LinkOrder, "LinkOrder"),
    "dialect": (Dialect, "Dialect"),
}


def _describe(view: View, source: Source) -> api.Source:
    naming = PageNaming(**source.page_naming._asdict())
    return api.Source(
        name=source.name,
        date_order=api.DateOrder.ValueType(source.date_order),
        link_order=api.LinkOrder.ValueType(source.link_order),
        dialect=Dialect.ValueType(source.dialect),
        page_naming=naming if any(source.page_naming) else None,
        note_count=len(view.ids(source.name)),
        remote=not view.holds(source.name),
        applied_pack=view.stored_pack(source.applied_pack).name,
    )


def _named(name: str) -> str:
    if not name:
        raise invalid("name", "is missing: give the source's name")
    return source_name(name)


def _set_options(
    change: Change, source: Source, asked: api.Source | api.UpdateSourceRequest
) -> api.Source:
    """Give the source each option that `asked` has."""
    given = {field.name for field, _ in asked.ListFields()}
    for name, (enum, enum_name) in _OPTIONS.items():
        if (number := getattr(asked, name)) not in enum.values():
            raise invalid(name, f"is {number}, which is no {enum_name}")
        if name in given:
            source = replace(source, **{name: number})
    if asked.HasField("page_naming"):
        source = replace(source, page_naming=page_naming_of(asked.page_naming))
    change.set_source(source)
    return _describe(change, source)


def create_source(change: Change, request: api.CreateSourceRequest) -> api.CreateSourceResponse:
    """Create an empty source. Raises `SOURCE_EXISTS`."""
    asked = request.source
    change.check_reach(_named(asked.name))
    if change.find_source(asked.name):
        message = f"the source {asked.name} already exists"
        raise NotelithError(Reason.SOURCE_EXISTS, message, source=asked.name)
    source = writable_source(change, asked.name)
    described = _set_options(change, source, asked)
    return api.CreateSourceResponse(source=described)


def update_source(change: Change, request: api.UpdateSourceRequest) -> api.UpdateSourceResponse:
    """Change a source's date order or link order, leaving any that the request omits."""
    source = writable_source(change, change.source(request.name).name)
    return api.UpdateSourceResponse(source=_set_options(change, source, request))


def list_sources(view: View, request: api.ListSourcesRequest) -> api.ListSourcesResponse:
    """List a page of sources by name, including those that only other nodes hold."""
    pager = Pager(view, request)
    rest = [source for source in view.known_sources() if source.name >= pager.start.decode()]
    following = rest[pager.size].name.encode() if len(rest) > pager.size else None
    return api.ListSourcesResponse(
        sources=[_describe(view, source) for source in rest[: pager.size]],
        next_page_token=pager.token(following),
        revision=view.revision,
    )


def delete_source(change: Change, request: api.DeleteSourceRequest) -> api.DeleteSourceResponse:
    """Delete a source. `force` deletes its notes with it, and `purge` erases their history."""
    change.check_reach(name := _named(request.name))
    ever = change.txn.ids_ever_in(name) if request.purge else []
    # A source that was deleted earlier is found by the notes that it left in history.
    if not ever:
        change.source(name)
    ids = change.ids(name)
    if ids and not request.force:
        message = (
            f"the source {name} has {len(ids):,} notes, and is deleted with them only by force"
        )
        raise NotelithError(Reason.SOURCE_NOT_EMPTY, message, source=name)
    if request.purge:
        _purge(change, name, ids, ever)
        return api.DeleteSourceResponse(deleted_notes=len(ids), purged_notes=len(ever))
    for at in range(0, len(ids), REDERIVE_NOTES):
        change.apply(deletes=ids[at : at + REDERIVE_NOTES])
    if stored := change.snapshot.source(name):
        change.delete_source(stored)
    return api.DeleteSourceResponse(deleted_notes=len(ids))


def _purge(change: Change, name: str, present: list[int], ever: list[int]) -> None:
    for at in range(0, len(present), REDERIVE_NOTES):
        # Not `change.apply`, which would record each note's names for the purge to erase again.
        change.graph.apply(change.revision, [], present[at : at + REDERIVE_NOTES])
    change.set_folder(name, None)
    change.purge(ever)
    if ever or change.snapshot.source(name):
        # Not `change.delete_source`, which keeps the source's options for undo.
        change.txn.set_source(name, None)
        change.entry.sources[name] = None
