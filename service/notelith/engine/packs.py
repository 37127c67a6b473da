"""Which pack governs a source, and which its notes are derived under."""

from dataclasses import replace

from notelith.engine.change import Change
from notelith.engine.view import View, remember_pack
from notelith.model.names import source_name
from notelith.schema.bundled import base_pack
from notelith.schema.pack import Pack
from notelith.store.tables import Source


def active_pack(view: View, source: str, named: str = "") -> Pack:
    """The pack that governs closure and validation. `named` is the one that the call asks for."""
    found = view.find_source(source)
    return view.stored_pack(found.applied_pack) if found else remember_pack(base_pack())


def with_active_pack(view: View, name: str) -> Source:
    """The source as it will be once its active pack is applied. It need not exist yet."""
    name = source_name(name)
    identity = remember_pack(active_pack(view, name)).identity
    stored = view.snapshot.source(name)
    return replace(stored, applied_pack=identity) if stored else Source(name, identity)


def apply_active_pack(change: Change, name: str) -> Source:
    """Derive a source under its active pack, creating the source if need be."""
    source = with_active_pack(change, name)
    if source != change.snapshot.source(source.name):
        change.add_pack(change.stored_pack(source.applied_pack))
        change.set_source(source)
    return source


def writable_source(change: Change, name: str) -> Source:
    """The source that a write names. Its first write creates it."""
    return change.snapshot.source(source_name(name)) or apply_active_pack(change, name)
