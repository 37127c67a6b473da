"""Finding and applying a source's active pack, and expanding type filters by its aliases."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from notelith.core import limits
from notelith.core.errors import NotelithError, Reason
from notelith.core.names import source_name
from notelith.engine.change import Change
from notelith.engine.view import View, remember_pack
from notelith.lookup import config_files
from notelith.schema.bundled import base_pack, bundled_names
from notelith.schema.files import gather, names_a_file
from notelith.schema.inheritance import no_such_pack, resolve_bundled, resolve_files
from notelith.schema.pack import Pack
from notelith.store.environment import Store
from notelith.store.tables import PackChoices, Source
from notelith.v1.note_pb2 import TypeMatch

# Files are read again this often, so that a server's processes agree soon after one changes.
_REREAD_SECONDS = 1.0


class Active(NamedTuple):
    """An active pack and the setting that chose it. `tier` is its precedence, 1 being highest."""

    pack: Pack
    tier: int
    origin: str


class _Found(NamedTuple):
    """The cached result of tiers 2 and 5 to 7, with its expiry time and its inputs."""

    active: Active
    until: float
    inputs: object


_found: WeakKeyDictionary[Store, _Found] = WeakKeyDictionary()


def find_active(view: View, source: str, named: str = "") -> Active:
    """Find a source's active pack: that of the first of seven tiers that names one.

    In order, they are the call (`named`), the environment, the source's setting, the store's
    setting, the project's file, the user's file and the default.
    """
    if named:
        if not view.call.local:
            message = "only a caller on the server's machine may name a pack for one call"
            raise NotelithError(Reason.PERMISSION_DENIED, message)
        return Active(pack_named(view, named), 1, "this call")
    # Cluster nodes must agree, so they ignore their own environment and configuration files.
    is_node = view.store.held_sources is not None
    settings = view.snapshot.settings()
    setting = None if is_node else config_files.from_environment()
    variable = f"{setting.origin}={setting.value}" if setting else ""
    if not variable:
        stored = view.snapshot.source(source)
        if stored and (identity := chosen(stored.pack_choices)):
            return Active(view.stored_pack(identity), 3, "the source's setting")
        if identity := chosen(settings.pack_choices):
            return Active(view.stored_pack(identity), 4, "the store's setting")
    if is_node:
        return _default()
    found, inputs, now = _found.get(view.store), (variable, settings.named_packs), time.monotonic()
    if found is None or found.inputs != inputs or found.until < now:
        found = _found[view.store] = _Found(_from_surroundings(view), now + _REREAD_SECONDS, inputs)
    return found.active


def _from_surroundings(view: View) -> Active:
    tiers: dict[int, Callable[[], config_files.NamedPack | None]] = {
        2: config_files.from_environment,
        5: config_files.from_project,
        6: config_files.from_user,
    }
    for tier, read in tiers.items():
        if setting := read():
            if not names_a_file(setting.value):
                return Active(pack_named(view, setting.value, setting.origin), tier, setting.origin)
            files = gather(setting.folder / os.path.expanduser(setting.value))  # noqa: PTH111
            pack = resolve_files(files, partial(kept_pack, view)).pack
            return Active(remember_pack(pack), tier, setting.origin)
    return _default()


def _default() -> Active:
    return Active(remember_pack(base_pack()), 7, "the default")


def chosen(choices: PackChoices) -> str:
    """The identity of the pack that was chosen last, if any."""
    return choices[-1].identity if choices else ""


def kept_pack(view: View, name: str) -> Pack | None:
    """Return the pack that the store keeps under a name, or None."""
    identity = dict(view.snapshot.settings().named_packs).get(name)
    return view.stored_pack(identity) if identity else None


def pack_names(view: View) -> list[str]:
    """Return the sorted names of the bundled and stored packs."""
    return sorted({*bundled_names(), *dict(view.snapshot.settings().named_packs)})


def pack_named(view: View, name: str, origin: str = "") -> Pack:
    """Return a stored pack, else a bundled one, or raise. `origin` is for the error message."""
    if found := kept_pack(view, name) or bundled_pack(name):
        return remember_pack(found)
    raise no_such_pack(name, pack_names(view), origin)


@lru_cache(maxsize=64)
def bundled_pack(name: str) -> Pack | None:
    """Return the pack of this name that ships with Notelith, or None."""
    resolved = resolve_bundled(name)
    return resolved.pack if resolved else None


def active_pack(view: View, source: str, named: str = "") -> Pack:
    """Return a source's active pack, which governs type expansion and validation."""
    return remember_pack(find_active(view, source, named).pack)


def with_active_pack(view: View, name: str) -> Source:
    """The source as it will be once its active pack is applied. It need not exist yet."""
    view.check_reach(name := source_name(name))
    identity = active_pack(view, name).identity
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
    """Return the source that a write names, creating it on its first write."""
    change.check_reach(source_name(name))
    return change.snapshot.source(source_name(name)) or apply_active_pack(change, name)


class Closure:
    """A type filter expanded by the aliases of each source's active pack."""

    def __init__(
        self,
        view: View,
        sources: Iterable[str],
        types: Sequence[str],
        match: TypeMatch.ValueType,
        named_pack: str = "",
    ) -> None:
        limits.check("filter_terms", len(types), "the number of types")
        packs = {source: active_pack(view, source, named_pack) for source in sources}
        self.identities = [pack.identity for pack in packs.values()]
        self.by_source = [
            (source, _once(wide for name in types for wide in pack.closure(name, match)))
            for source, pack in packs.items()
        ]
        self.types = _once(name for _, names in self.by_source for name in names)


def _once(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
