"""Changing one span of a note's bytes and leaving the rest. Nothing here reads the store."""
