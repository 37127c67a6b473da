"""Keyword, semantic and graph search. The entry point is `hits.search`.

The indexes are in the store's folder, under `search/`. They follow the change log, and hold nothing
that cannot be rebuilt. Only `models`, `bert` and `vectors` need the `semantic` extra, and they are
imported only after `semantic_extra` has found it installed.
"""
