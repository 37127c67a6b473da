"""ReadService: batches of small reads."""
