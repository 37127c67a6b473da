"""Storage: the LMDB environment and its records. `tables.py` shows the whole layout."""
