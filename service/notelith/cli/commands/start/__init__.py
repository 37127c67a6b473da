"""The commands of the first five minutes: from a folder to a store, an agent or a server."""
