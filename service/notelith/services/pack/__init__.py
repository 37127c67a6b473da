"""Detecting types, and explaining, editing and distributing packs.

What is known of the names that people give their folders and keys is data, in
`services/schema/name_hints.yaml`.
"""
