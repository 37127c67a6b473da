"""A process that runs long reads, one at a time."""

import socket
import sys
from pathlib import Path

from notelith.engine.engine import Engine
from notelith.model import limits
from notelith.rpc import frames, status
from notelith.rpc.children import Parent
from notelith.rpc.interrupting import Interrupter


def main(parent: Parent) -> None:
    store, fd = sys.argv[1:]
    interrupter = Interrupter()
    with Engine(Path(store)) as engine, socket.socket(fileno=int(fd)) as connection:
        # It stops when its connection closes.
        parent.ready(on_stop=lambda: None)
        for number, method, request, call in frames.requests(connection):
            outcome: frames.Outcome
            try:
                with interrupter.watching(call):
                    outcome = limits.reply(engine.read(method, request, call))
            except Exception as error:
                outcome = status.as_refusal(error, method)
            frames.answer(connection, [(number, outcome)])


if __name__ == "__main__":
    Parent().run(main)
