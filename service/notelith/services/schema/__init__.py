"""`SchemaService`: validating notes, and choosing and reading packs."""
