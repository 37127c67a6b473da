"""What every layer shares: errors, limits, names and times."""
