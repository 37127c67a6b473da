"""Markdown edits that change one span of a note and keep its other bytes. None reads the store."""
