"""A process that runs long reads, one at a time."""

import socket
import sys
from pathlib import Path

from notelith.core import limits
from notelith.dispatch import Engine
from notelith.rpc import status
from notelith.server import ipc
from notelith.server.children import Parent
from notelith.server.interruption import Interrupter


def main(parent: Parent) -> None:
    """Answer reads from the front's socket until it closes."""
    store, fd = sys.argv[1:]
    interrupter = Interrupter()
    with Engine(Path(store)) as engine, socket.socket(fileno=int(fd)) as connection:
        # It stops when its connection closes.
        parent.ready(on_stop=lambda: None)
        for number, method, request, call in ipc.requests(connection):
            outcome: ipc.Outcome
            try:
                with interrupter.watching(call):
                    outcome = limits.reply(engine.read(method, request, call))
            except Exception as error:
                outcome = status.as_refusal(error, method, call.trace)
            ipc.answer(connection, [(number, outcome)])


if __name__ == "__main__":
    Parent().run(main)
