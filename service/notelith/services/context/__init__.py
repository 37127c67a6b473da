"""Evidence for an agent: context within a token budget, experts, and the query log.

`builder.build_context` takes the notes that a query finds (`starts`), ranks those around them,
chooses their lines (`passages`) and fits them into Markdown (`budget`, `prompt`).
"""
