"""QueryService: pattern statements, on a packed graph that follows the log."""
