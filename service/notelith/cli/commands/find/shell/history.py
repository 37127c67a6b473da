"""The shell's history, in a file that only its user may read: statements quote notes."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from platformdirs import user_state_path
from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from notelith.cli.output import describe_os_error


class _PrivateHistory(FileHistory):
    """A history that outlives a full disk, and whose file is private even if it is made anew."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._path = path
        self.failure: OSError | None = None
        self._make_private()

    def _make_private(self) -> None:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            # A link to /dev/null is a usual way to keep no history.
            if self._path.is_file():
                os.fchmod(descriptor, 0o600)
        finally:
            os.close(descriptor)

    def load_history_strings(self) -> Iterable[str]:
        try:
            return super().load_history_strings()
        except OSError as error:
            self.failure = error
            return ()

    def store_string(self, string: str) -> None:
        try:
            self._make_private()
            super().store_string(string)
        except OSError as error:
            self.failure = error


class Keeper:
    """The history of one shell. It says once if that cannot be saved, and goes on in memory."""

    def __init__(self, tell: Callable[[str], None], *, saves: bool) -> None:
        self.history: History = InMemoryHistory()
        self._tell = tell
        self._has_told = False
        if saves:
            try:
                folder = user_state_path("notelith", appauthor=False)
                self.history = _PrivateHistory(folder / "shell-history")
            except OSError as error:
                self._report(error)

    def check(self) -> None:
        """Report a failure to save. It is called between prompts, when a line may be printed."""
        if isinstance(self.history, _PrivateHistory) and self.history.failure:
            self._report(self.history.failure)

    def _report(self, error: OSError) -> None:
        if not self._has_told:
            self._tell(f"The history is not being saved: {describe_os_error(error)}")
        self._has_told = True
