"""The entry point of each process that the supervisor starts."""
