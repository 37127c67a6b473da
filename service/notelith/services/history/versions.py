"""One note's versions."""

from itertools import islice

from notelith import _native
from notelith.engine.pagination import Pager
from notelith.engine.view import View
from notelith.lookup import refs
from notelith.lookup.revisions import check_readable, describe, is_told
from notelith.store.tables import LAST_REVISION, Version
from notelith.v1.history_service_pb2 import (
    DiffVersionsRequest,
    DiffVersionsResponse,
    ListVersionsRequest,
    ListVersionsResponse,
)


def list_versions(view: View, request: ListVersionsRequest) -> ListVersionsResponse:
    """List a page of a note's versions, newest first."""
    pager = Pager(view, request)
    id, start = pager.numbers(2)
    if not id:
        id, _ = refs.find_past(view, request.source, request.ref, moved=True)
        start = LAST_REVISION
    reply = ListVersionsResponse(revision=view.revision)
    told = (each for each in view.snapshot.versions(id, start) if is_told(each, view.call))
    for version in islice(told, pager.size + 1):
        if len(reply.versions) == pager.size:
            reply.next_page_token = pager.number_token(id, version.revision)
        else:
            view.graph.spend(10)
            reply.versions.append(describe(version, view.snapshot.entry(version.revision)))
    return reply


def version_as_of(view: View, id: int, revision: int) -> Version | None:
    """A note's version at a revision, or None if it has none that the caller may see.

    A version that is still stored can be named by its own revision, however old that is.
    """
    version = view.snapshot.version(id, revision)
    if version is None or version.revision != revision:
        check_readable(view.snapshot, revision)
    return version if version and is_told(version, view.call) else None


def diff_versions(view: View, request: DiffVersionsRequest) -> DiffVersionsResponse:
    """Return a unified diff of two versions of a note, by default the latest two."""
    id, _ = refs.find_past(view, request.source, request.ref, moved=True)
    new = version_as_of(view, id, request.to_revision or view.revision)
    if new is None:
        raise refs.did_not_exist(request.ref, request.to_revision)
    earlier = request.from_revision or new.previous_revision
    old = version_as_of(view, id, earlier) if earlier else None
    return DiffVersionsResponse(
        diff=_native.unified_diff(_text(view, old), _text(view, new), _label(old), _label(new)),
        from_version=old and describe(old, view.snapshot.entry(old.revision)),
        to_version=describe(new, view.snapshot.entry(new.revision)),
    )


def _text(view: View, version: Version | None) -> str:
    if version is None or version.deleted:
        return ""
    return _native.readable(view.snapshot.text(version))


def _label(version: Version | None) -> str:
    if version is None or version.deleted:
        return "/dev/null"
    return f"{version.path}\trevision {version.revision}"
