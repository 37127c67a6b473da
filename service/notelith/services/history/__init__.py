"""`HistoryService`: versions, diffs, restore, undo, purge and Watch."""
