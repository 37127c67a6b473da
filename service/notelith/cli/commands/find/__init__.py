"""The commands that search, list and walk."""
