"""Stored versions as the API's."""

from notelith import _native
from notelith.model.calls import Call
from notelith.model.names import id_text
from notelith.model.times import to_timestamp
from notelith.store.tables import LogEntry, Version
from notelith.v1 import history_service_pb2 as api
from notelith.v1.note_pb2 import ChangeKind


def etag_of(version: Version) -> str:
    return "" if version.deleted else _native.etag(version.id, version.revision)


def is_told(version: Version, call: Call) -> bool:
    """A shared entity's history would show when another lane's events named it, and whose."""
    return call.has_all_lanes or not version.shared


def _kind(version: Version) -> ChangeKind.ValueType:
    if version.deleted:
        return ChangeKind.CHANGE_KIND_DELETED
    if not version.previous_revision:
        return ChangeKind.CHANGE_KIND_CREATED
    return ChangeKind.CHANGE_KIND_MOVED if version.previous_path else ChangeKind.CHANGE_KIND_UPDATED


def describe(version: Version, entry: LogEntry | None) -> api.Version:
    """Once retention has dropped its log entry, a version has no actor, and its write time."""
    return api.Version(
        id=id_text(version.id),
        source=version.source,
        path=version.path,
        previous_path=version.previous_path,
        title=version.title,
        type=version.type,
        kind=_kind(version),
        revision=version.revision,
        commit_time=to_timestamp(entry.time if entry else version.written),
        actor=entry.actor if entry else "",
        etag=etag_of(version),
        checksum="" if version.deleted else version.checksum.hex(),
        size=0 if version.deleted else version.size,
    )
