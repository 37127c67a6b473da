"""The process that keeps the search indexes up to date."""

import os
import sys
from pathlib import Path

from notelith.engine.engine import Engine
from notelith.rpc.children import Parent
from notelith.search import background

_NICENESS = 10


def main(parent: Parent) -> None:
    with Engine(Path(sys.argv[1])) as engine:
        os.nice(_NICENESS)
        # An index moves from one commit to the next, so it may be left at any moment.
        parent.ready(on_stop=lambda: os._exit(0))
        background.follow(engine.store)


if __name__ == "__main__":
    Parent().run(main)
