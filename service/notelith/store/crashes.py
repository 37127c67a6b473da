"""Error messages for a process that crashes or runs out of memory.

The command line imports this for every command, so it loads neither LMDB nor the kernel itself.
"""

import errno
import resource
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from notelith.core.errors import NotelithError, Reason

# Formats an error as the bytes for standard output and for standard error.
Render = Callable[[NotelithError], tuple[bytes, bytes]]

_SIGNALS = (signal.SIGBUS, signal.SIGSEGV, signal.SIGABRT)

_render: Render | None = None
_is_armed = False


def memory_limit() -> int | None:
    """The bytes of address space that this process may use, if that is limited."""
    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return None if limit == resource.RLIM_INFINITY else limit


def memory_advice() -> str:
    """Return what to tell a user whose process has run out of memory."""
    if (limit := memory_limit()) is None:
        return "free some memory"
    return f"address space is limited to {limit >> 20:,} MiB: raise `ulimit -v`"


def out_of_memory(error: BaseException) -> NotelithError | None:
    """Return an out-of-memory error if lack of memory explains `error`, or else None."""
    is_sure = isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM
    # A thread's stack and a library's code take address space too.
    is_likely = isinstance(error, ImportError) or "thread" in str(error).lower()
    if is_sure or (is_likely and memory_limit() is not None):
        return NotelithError(Reason.UNAVAILABLE, f"there is not enough memory; {memory_advice()}")
    return None


def of_exit(status: int | None, process: str) -> NotelithError | None:
    """Return the error for a child process's exit status if it crashed, or else None."""
    if status is None or -status not in _SIGNALS:
        return None
    return _crash(f"{process} crashed with {signal.Signals(-status).name}", "the store")


def _crash(what: str, store: str | None) -> NotelithError:
    damage = "run `notelith check`, and if that crashes too, restore a backup"
    if memory_limit() is None:
        message = f"{what}, probably on a damaged page of {store}: {damage}"
        return NotelithError(Reason.STORE_DAMAGED, message)
    message = f"{what}, probably for lack of memory; {memory_advice()}"
    otherwise = f". Otherwise {store} may be damaged: {damage}" if store else ""
    return NotelithError(Reason.UNAVAILABLE, message + otherwise)


@contextmanager
def reported(render: Render) -> Iterator[None]:
    """Print an error message if the process crashes inside the `with`.

    The handler is installed once a store is open, or at once if memory is limited.
    """
    global _render, _is_armed
    _render = render
    try:
        if memory_limit() is not None:
            watch(None)
        yield
    finally:
        _render = None
        if _is_armed:
            from notelith import _native

            _native.set_crash_report(None)
            _is_armed = False


def watch(folder: Path | None) -> None:
    """Install the crash handler with a message that names this store. It needs `reported`."""
    global _is_armed
    if _render:
        from notelith import _native

        refusal = _crash("the process crashed", f"the store {folder}" if folder else None)
        _native.set_crash_report(_render(refusal))
        _is_armed = True
