"""A process that runs long reads, one at a time."""

import signal
import socket
import sys
import time
from pathlib import Path

from notelith.engine.engine import Engine
from notelith.model.calls import Call
from notelith.rpc import frames, status
from notelith.rpc.children import Parent

# Nobody waits for the running read any more.
CANCEL = signal.SIGUSR1


def main(parent: Parent) -> None:
    store, fd = sys.argv[1:]
    call = Call()

    def cancel(*_: object) -> None:
        call.deadline = time.time()

    signal.signal(CANCEL, cancel)
    with Engine(Path(store)) as engine, socket.socket(fileno=int(fd)) as connection:
        # It stops when its connection closes.
        parent.ready(on_stop=lambda: None)
        for number, method, request, call in frames.requests(connection):
            outcome: frames.Outcome
            try:
                outcome = engine.read(method, request, call)
            except Exception as error:
                outcome = status.as_refusal(error, method)
            frames.answer(connection, [(number, outcome)])


if __name__ == "__main__":
    Parent().run(main)
