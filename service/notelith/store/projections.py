"""Shared entities, as a token for some lanes reads them.

The kernel works out such an entity's projection (`rust_graph/src/access/projection.rs`). This gives
it what the source's pack says of entities, and puts its answer in place of the stored version.
"""

import json
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple

from notelith import _native
from notelith.core.calls import Call
from notelith.store.records import unpack_source
from notelith.store.tables import Version
from notelith.v1.note_pb2 import Note


class EntityKinds(NamedTuple):
    """A pack's settings for entities, as the kernel needs them."""

    folder: str
    # The verb of the statements that give an entity a kind.
    verb: str
    # The type of an entity that has no kind.
    default_type: str
    kinds: list[str]


def kernel_scope(call: Call, txn: Any, tables: Mapping[str, Any]) -> "_native._Scope | None":
    """Return the call's scope in the kernel's form, or None if the call is not limited."""
    scope = call.grant and call.grant.scope
    return (*scope, partial(_of_source, txn, tables)) if scope else None


def projected(version: Version, note: Note) -> Version:
    """Return the version with the fields of its projection, `note`."""
    written = note.update_time.ToMilliseconds()
    return version._replace(
        path=note.path,
        title=note.title,
        type=note.type,
        written=written,
        first_written=written,
        size=note.size,
        checksum=bytes.fromhex(note.checksum),
        previous_path="",
        previous_type="",
    )


def _of_source(txn: Any, tables: Mapping[str, Any], name: str) -> EntityKinds | None:
    source = txn.get(name.encode(), None, tables["sources"])
    identity = source and unpack_source(bytes(source)).applied_pack
    pack = identity and txn.get(identity.encode(), None, tables["packs"])
    return _of_pack(bytes(pack)) if pack else None


@lru_cache(maxsize=64)
def _of_pack(record: bytes) -> EntityKinds | None:
    manifest = json.loads(record)["manifest"]
    if not (memory := manifest.get("memory")):
        return None
    return EntityKinds(
        f"{memory['folder']}/entities",
        memory["verbs"]["names"],
        memory["object_kinds"]["entity"],
        [kind["name"] for kind in manifest.get("entity_kinds", ())],
    )
