"""Starting a server's other processes, and tying their lives to their parent's.

A child is a fresh interpreter, since neither LMDB nor gRPC survives a fork. Its standard input is
a control socket, on which the parent calls `Start` and then `Stop`. If that socket closes, the
parent is dead, and the child exits at once.
"""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.rpc import status
from notelith.server import ipc, logs, shared_metrics
from notelith.server.ipc import Channel
from notelith.store import crashes

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

# Each batch of an import frees what the next needs again, and pages that went back to the system
# would have to be faulted in and cleared anew. The allocators read these as the process starts.
_ENVIRONMENTS = {
    "writer": {
        "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
        "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
        "MIMALLOC_PURGE_DELAY": "3000",
    }
}


class Child:
    """The parent's handle on a process that runs `notelith.server.processes.<role>`."""

    def __init__(self, process: "subprocess.Popen[bytes]", control: Channel, role: str) -> None:
        self._role = role
        self._process = process
        self._control = control

    @classmethod
    async def start(
        cls,
        role: str,
        arguments: Sequence[object],
        fds: Sequence[int] = (),
        variables: Mapping[str, str] | None = None,
    ) -> "Child":
        """Start the process and wait until it is ready, or raise what stopped it."""
        ours, theirs = socket.socketpair()
        with theirs:
            control = await Channel.over(ours, f"the {role} process stopped as it started")
            # A terminal or a service manager signals the whole group, and the parent must choose
            # the order in which it stops. The child inherits this mask.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
            try:
                process = subprocess.Popen(
                    [
                        sys.executable,
                        "-P",
                        "-m",
                        f"notelith.server.processes.{role}",
                        *map(str, arguments),
                    ],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    pass_fds=[*fds, *shared_metrics.descriptors()],
                    env={**_ENVIRONMENTS.get(role, {}), **os.environ, **(variables or {})},
                )
            except OSError as error:
                message = f"cannot start a {role} process: {error.strerror}"
                raise NotelithError(Reason.UNAVAILABLE, message) from None
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        child = cls(process, control, role)
        try:
            if isinstance(outcome := await control.send("Start", b"", Call()), NotelithError):
                raise (await child.crash() if control.closed.done() else None) or outcome
        except BaseException:
            child.kill()
            raise
        return child

    @property
    def alive(self) -> bool:
        """Whether the process is still running."""
        return self._process.poll() is None

    def signal(self, number: int) -> None:
        """Send a signal to the process."""
        self._process.send_signal(number)

    async def exited(self) -> int:
        """Wait for the child to end, and return its status."""
        await asyncio.shield(self._control.closed)
        code = await asyncio.to_thread(self._process.wait)
        if crash := crashes.of_exit(code, f"the {self._role} process"):
            logs.log.error("%s", crash.message)
        return code

    async def crash(self) -> NotelithError | None:
        """Wait for the child to end, and say why if it crashed."""
        return crashes.of_exit(await self.exited(), f"the {self._role} process")

    async def stop(self, grace: float) -> None:
        """Let the child finish its work, for at most this many seconds."""
        self._control.send("Stop", b"", Call())
        with suppress(TimeoutError):
            await asyncio.wait_for(self.exited(), grace)
        self.kill()

    def kill(self) -> None:
        """Kill the process, and wait for it to end."""
        self._process.kill()
        self._process.wait()
        self._control.close()


class Parent:
    """The child's view of its parent."""

    def __init__(self) -> None:
        self._control = socket.socket(fileno=sys.stdin.fileno())
        self._on_stop: Callable[[], object] = lambda: os._exit(0)
        self._reported = False
        threading.Thread(target=self._listen, daemon=True).start()

    def ready(self, on_stop: Callable[[], object]) -> None:
        """Report that work can begin. `on_stop` is called in another thread."""
        self._on_stop = on_stop
        self._report(b"")

    def run(self, role: Callable[["Parent"], None]) -> NoReturn:
        """Run `role` as the child's main function, report a failure to start, and exit."""
        logs.start(Path(sys.argv[0]).stem.removeprefix("extra_"))
        shared_metrics.attach()
        code = 0
        try:
            role(self)
        except Exception as error:
            self._report(crashes.out_of_memory(error) or status.as_refusal(error, "Start"))
            code = 1
        # Threads may still be blocked on sockets or inside native code: do not finalise under them.
        os._exit(code)

    def _report(self, outcome: ipc.Outcome) -> None:
        if not self._reported:
            self._reported = True
            ipc.answer(self._control, [(0, outcome)])

    def _listen(self) -> None:
        for request in ipc.requests(self._control):
            if request.method == "Stop":
                self._on_stop()
        os._exit(1)
