"""Evidence for an agent: context within a token budget, experts, and the query log.

`building.build_context` takes the notes that a query finds (`starts`), ranks those around them
(`spreading`), chooses their lines (`passages`) and fits them into Markdown (`packing`, `prompt`).
"""
