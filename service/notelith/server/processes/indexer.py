"""The process that keeps the search indexes up to date."""

import logging
import os
import sys
import time
from pathlib import Path
from typing import NoReturn

from notelith.core.calls import Call
from notelith.core.errors import NotelithError
from notelith.dispatch import Engine
from notelith.engine.view import View, Views
from notelith.server.children import Parent
from notelith.services.graph import packed_files
from notelith.services.search import index_state, keywords, semantic_extra
from notelith.store.environment import Store

_NICENESS = 10

log = logging.getLogger(__name__)

# Indexing waits for a pause in the writes, so that it takes nothing from an import.
_PAUSE_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 30.0
_RETRY_SECONDS = 60.0


def follow(store: Store) -> NoReturn:
    """Update the keyword and vector indexes after writes, for ever."""
    views = Views(store, Call(local=True))
    seen = done = -1
    level_at, embed_at = time.monotonic(), 0.0
    while True:
        embedding = False
        with views.open() as view:
            paused, seen = view.revision == seen, view.revision
            if seen == done:
                level_at = time.monotonic()
            elif paused or time.monotonic() - level_at > _LONGEST_WAIT_SECONDS:
                try:
                    packed_files.erase_purged(view)
                    keywords.catch_up(view)
                    if time.monotonic() >= embed_at:
                        embedding = _embed(view)
                        done = done if embedding else seen
                    level_at = 0.0 if embedding else time.monotonic()
                except NotelithError as error:
                    if time.monotonic() >= embed_at:
                        log.warning("indexing will be tried again: %s", error.message)
                        embed_at = time.monotonic() + _RETRY_SECONDS
        if not embedding:
            time.sleep(_PAUSE_SECONDS)


def _embed(view: View) -> bool:
    """Embed one batch of notes for hybrid search. Returns whether there is more to do."""
    sources = [source for source in view.sources() if source.hybrid_search]
    if not sources and not (semantic_extra.installed() and index_state.vector_file(view).exists()):
        return False
    semantic_extra.require(view, "hybrid search")
    from notelith.services.search import vectors

    vectors.follow(view)
    return vectors.embed_some(view, sources) > 0


def main(parent: Parent) -> None:
    """Run the indexer at low priority, on the store that the arguments name."""
    with Engine(Path(sys.argv[1])) as engine:
        os.nice(_NICENESS)
        # An index moves from one commit to the next, so it may be left at any moment.
        parent.ready(on_stop=lambda: os._exit(0))
        follow(engine.store)


if __name__ == "__main__":
    Parent().run(main)
