"""Finding notes by their words, their meaning and their neighbours. `searching.search` does it.

The indexes are in the store's folder, under `search/`. They follow the change log, and hold nothing
that cannot be made again. Only `models`, `bert`, `vectors` and `reranking` need the `semantic`
extra, and nothing imports them before `extra.require` has passed.
"""
