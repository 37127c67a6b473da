"""Finding, explaining, changing and distributing packs.

What is known of the names that people give their folders and keys is data, in `hints.yaml`.
"""
