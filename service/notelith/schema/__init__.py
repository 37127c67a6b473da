"""Picoschema, packs and validation. Nothing here touches a store."""
