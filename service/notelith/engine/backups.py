"""Sending a backup."""

from collections.abc import Iterator
from contextlib import closing

from notelith.engine.view import Views
from notelith.store import spooling
from notelith.v1.store_service_pb2 import BackupStoreRequest, BackupStoreResponse


def backup_store(views: Views, _: BackupStoreRequest) -> Iterator[BackupStoreResponse | None]:
    with views.open() as view:
        store = view.store
    with closing(spooling.pieces(store)) as pieces:
        for piece in pieces:
            yield None if piece is None else BackupStoreResponse(data=piece)
