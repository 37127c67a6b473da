"""LMDB and the records in it. `tables.py` shows the whole layout."""
