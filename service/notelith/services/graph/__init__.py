"""`GraphService`: walks, shortest paths, and lists of notes and links."""
