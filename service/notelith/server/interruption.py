"""Stopping a worker's read when nobody waits for it any more.

The front repeats the signal until the read ends. The first expires the call's deadline, so that a
read which checks it can stop cleanly. The next raises an exception wherever the read is, in Python
or in the kernel, which runs signal handlers as it reads.
"""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason

CANCEL = signal.SIGUSR1
REPEAT_SECONDS = 0.1

# These modules are never interrupted: the next call needs their work, or it is a clean-up.
_UNINTERRUPTED = (
    "importlib",
    "shutil",
    "tempfile",
    "notelith.services.search.models",
    "notelith.store.startup",
)


class _Interrupted(BaseException):
    """Unwinds a cancelled read. It is a `BaseException`, so `except Exception` lets it pass."""


class Interrupter:
    """A worker's handler for the `CANCEL` signal."""

    def __init__(self) -> None:
        self._call: Call | None = None
        self._warned = False
        signal.signal(CANCEL, self._on_signal)

    @contextmanager
    def watching(self, call: Call) -> Iterator[None]:
        """Let the signal end this call inside the `with`, as DEADLINE_EXCEEDED."""
        self._call, self._warned = call, False
        try:
            yield
        except _Interrupted:
            raise NotelithError(Reason.DEADLINE_EXCEEDED, "the deadline passed") from None
        finally:
            self._call = None

    def _on_signal(self, _: int, frame: FrameType | None) -> None:
        if self._call is None:
            return
        if not self._warned:
            self._call.deadline, self._warned = time.time(), True
        elif _may_stop(frame):
            self._call = None
            raise _Interrupted


def _may_stop(frame: FrameType | None) -> bool:
    """Whether it is safe to raise here: inside `dispatch`, and so not in `watching` itself."""
    modules = []
    while frame:
        modules.append(frame.f_globals.get("__name__", ""))
        frame = frame.f_back
    in_engine = "notelith.dispatch" in modules
    return in_engine and not any(name.startswith(_UNINTERRUPTED) for name in modules)
