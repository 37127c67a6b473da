"""Two packs, field by field."""

import json
from collections.abc import Iterator
from typing import Any

from notelith._native import snake
from notelith.engine.view import View
from notelith.schema.manifest import NAMED_BY
from notelith.schema.pack import Pack
from notelith.services.schema.packs import pack_asked_for, summary
from notelith.v1 import pack_service_pb2 as api


def diff_packs(view: View, request: api.DiffPacksRequest) -> api.DiffPacksResponse:
    before, after = (
        pack_asked_for(view, ref, request.source) for ref in (request.before, request.after)
    )
    reply = api.DiffPacksResponse(before=summary(before), after=summary(after))
    old, new = _keyed(before), _keyed(after)
    reply.differences.extend(_differences("", old, new))
    # The first prefix, condition or cue that fits wins, so order is a difference too.
    for section in ("page_types", "link_types"):
        orders = [
            [n for n in one[section] if n in other[section]]
            for one, other in ((old, new), (new, old))
        ]
        reply.differences.extend(_differences(f"{section}.(order)", *orders))
    return reply


def _keyed(pack: Pack) -> dict[str, Any]:
    manifest = dict(pack.manifest)
    for section, key in NAMED_BY.items():
        manifest[section] = {snake(entry[key]): entry for entry in pack.section(section)}
    links = pack.section("frontmatter_links")
    manifest["frontmatter_links"] = {f"{e['page_type']}.{e['link_type']}": e for e in links}
    manifest["extends"] = [identity.partition("@")[0] for identity in pack.lineage] or None
    return manifest


def _differences(path: str, old: Any, new: Any) -> Iterator[api.PackDifference]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(f"{path}.{key}" if path else key, old.get(key), new.get(key))
    elif old != new:
        texts = [
            "" if each is None else json.dumps(each, ensure_ascii=False) for each in (old, new)
        ]
        yield api.PackDifference(path=path, before=texts[0], after=texts[1])
