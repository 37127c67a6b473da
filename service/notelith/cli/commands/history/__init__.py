"""The commands that show and reverse past changes."""
