"""The store's record of a source's folder, read and written through `FolderService`."""

import os
import socket
from collections.abc import Iterable
from pathlib import Path

from notelith.core.errors import NotelithError, Reason
from notelith.engine.caller import Caller
from notelith.folders.locks import is_bound
from notelith.v1 import folder_service_pb2 as api


def path_text(root: Path) -> str:
    """A folder's path as the store has it, which is valid Unicode whatever the name's bytes."""
    return os.fsencode(root).decode(errors="backslashreplace")


def local_path(folder: api.Folder) -> Path | None:
    """Where the folder is, if that is on this machine."""
    return (
        Path(os.fsdecode(folder.path.encode())) if folder.machine == socket.gethostname() else None
    )


def place_of(folder: api.Folder) -> str:
    """Describe a folder for a message: its path, and its host if that is another machine."""
    return folder.path if local_path(folder) else f"{folder.path} on {folder.machine}"


def is_bound_here(folder: api.Folder) -> bool | None:
    """Whether a process keeps the folder in sync. None if it is on another machine."""
    return is_bound(root) if (root := local_path(folder)) else None


class FolderRecord:
    """A client for the record of one source's folder, on behalf of the folder at `root`."""

    def __init__(self, caller: Caller, source: str, root: Path) -> None:
        self._caller = caller
        self._source = source
        self._root = root
        # As last read. None if the source has no folder.
        self.folder: api.Folder | None = None
        # False for a token that is limited to some lanes, and so sees a part of the source.
        self.is_available = True

    def read(self, *, count: bool = False) -> api.Folder | None:
        """Fetch the record, if there is one. `count` also counts the notes that are in no file."""
        request = api.ListFoldersRequest(source=self._source, omit_count=not count)
        try:
            reply = self._caller.call("ListFolders", request, api.ListFoldersResponse)
        except NotelithError as error:
            if error.reason is not Reason.PERMISSION_DENIED:
                raise
            self.is_available = False
        else:
            self.folder = reply.folders[0] if reply.folders else None
        return self.folder

    @property
    def names_this_place(self) -> bool:
        """Whether the record, as last read, has this folder's path and host."""
        here = path_text(self._root), socket.gethostname()
        return self.folder is not None and (self.folder.path, self.folder.machine) == here

    def write(
        self,
        id: str,
        *,
        held: Iterable[str] = (),
        held_deletions: int = 0,
        replaced: Iterable[api.ReplacedVersion] = (),
        comparison: api.FolderComparison | None = None,
    ) -> None:
        """Record this folder as the source's, with the state of its sync.

        Refused if the source has been given another folder since the record was read.
        """
        if self.is_available:
            request = api.UpdateFolderRequest(
                source=self._source,
                previous_id=self.folder.id if self.folder else "",
                id=id,
                path=path_text(self._root),
                machine=socket.gethostname(),
                held=(why.encode(errors="backslashreplace").decode() for why in held),
                held_deletions=held_deletions,
                replaced=replaced,
                comparison=comparison,
            )
            self._caller.call("UpdateFolder", request, api.UpdateFolderResponse)

    def allow_deletes(self, folder: api.Folder) -> None:
        """Tell the process that has bound the folder to make the deletions that it holds."""
        request = api.UpdateFolderRequest(source=self._source, id=folder.id, allow_deletes=True)
        self._caller.call("UpdateFolder", request, api.UpdateFolderResponse)
