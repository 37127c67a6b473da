"""The commands that read and change single notes."""
