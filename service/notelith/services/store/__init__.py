"""`StoreService`: status, sources, retention, checks, backups and compaction."""
