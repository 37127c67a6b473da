"""Write a small store in the present format, with what it must answer, for later versions to open.

    python tools/make_format_fixture.py

Run it just before a release that has a new FORMAT. A released format's files never change.
"""

import gzip
import json
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from google.protobuf.json_format import MessageToDict, ParseDict

from notelith.embedded import EmbeddedCaller
from notelith.engine.caller import Caller
from notelith.engine.methods import Kind
from notelith.registry import RPCS
from notelith.store import backups, files
from notelith.store.environment import Store
from notelith.store.tables import FORMAT

FIXTURES = Path(__file__).resolve().parents[1] / "tests/guarantees/formats"

Request = tuple[str, dict[str, Any]]

_PACK = """api_version: gbrain-schema-pack-v1
name: harbour
version: 1.0.0
extends: base
page_types:
  - {name: boat, primitive: entity, path_prefixes: [boats/]}
"""
_TERN = "---\ntags: [wood]\naliases: [Little Tern]\n---\n- [length] 7 m\n- kept_by [[Åse]]\n"


def _event(id: str, year: int, city: str) -> dict[str, Any]:
    fact = {"subject": "Ines", "slot": "location", "value": city}
    return {"id": id, "time": f"{year}-01-01T00:00:00Z", "text": city, "candidates": [fact]}


WRITES: list[Request] = [
    ("WriteNote", {"path": "Dropped.md", "content": "Older than the retention.\n"}),
    ("UsePack", {"source": "main", "files": {"files": [{"name": "h.yaml", "content": _PACK}]}}),
    ("WriteNote", {"path": "boats/Tern.md", "content": _TERN}),
    ("WriteNote", {"path": "people/Åse.md", "content": "- sails [[Tern]]\r\n[[Nowhere]]\r\n"}),
    ("WriteNote", {"path": "Quay.md", "content": "- berths [[Little Tern]]\n" + "stone " * 900}),
    ("WriteNote", {"path": "Latin.md", "data": "Y2Fm6Qo="}),
    ("WriteNote", {"path": "Diary.md", "content": "---\nlane: health\n---\nSeasick. [[Tern]]\n"}),
    ("WriteNote", {"path": "Light.md", "content": "- guides [[Tern]]\n"}),
    ("EditNote", {"ref": "Quay", "edits": [{"append": "- near [[Light]]"}], "request_id": "r"}),
    ("MoveNote", {"ref": "Quay", "path": "places/Old Quay.md"}),
    ("DeleteNote", {"ref": "Light"}),
    ("WriteNote", {"path": "Secret.md", "content": "- hides [[Tern]]\n"}),
    ("PurgeNote", {"ref": "Secret"}),
    ("CreateSource", {"source": {"name": "mind", "date_order": "DATE_ORDER_DAY_FIRST"}}),
    ("UsePack", {"source": "mind", "name": "agent-memory"}),
    ("Ingest", {"source": "mind", "events": [_event("e1", 2020, "Porto")]}),
    ("Ingest", {"source": "mind", "events": [_event("e2", 2023, "Bergen")]}),
    ("CreateToken", {"token": {"name": "crew", "role": "ROLE_READ", "lanes": ["owner"]}}),
    ("CreateToken", {"token": {"name": "former", "role": "ROLE_ADMIN"}}),
    ("RevokeToken", {"name": "former"}),
    ("UpdateRetention", {"retention": {"revisions": 20}}),
]
READS: list[Request] = [
    ("GetStatus", {}),
    ("ListSources", {}),
    ("ListChanges", {}),
    ("ExportNotes", {}),
    ("ExportNotes", {"source": "mind"}),
    ("GetNote", {"ref": "Little Tern"}),
    ("GetNote", {"ref": "Light", "as_of": {"revision": 9}}),
    ("ListVersions", {"ref": "Quay.md"}),
    ("ListVersions", {"ref": "Light"}),
    ("Traverse", {"ref": "Tern", "depth": 2}),
    ("Traverse", {"ref": "Tern", "as_of": {"revision": 4}}),
    ("Traverse", {"ref": "Tern", "as_of": {"revision": 9}}),
    ("QueryNotes", {"filter": {"types": ["boat"], "tags": ["wood"]}}),
    ("ListUnresolvedLinks", {}),
    ("GetActivePack", {}),
    ("ListPackHistory", {"source": "main"}),
    ("ListFacts", {"source": "mind", "subject": "Ines"}),
    ("ListTokens", {}),
]
# They describe the program or the moment, and not the store.
_CHANGING = "version", "format", "limits", "resume_token"


def ask(caller: Caller, method: str, fields: dict[str, Any]) -> list[dict[str, Any]]:
    messages = RPCS[method].messages
    request = ParseDict(fields, getattr(messages, f"{method}Request")())
    kind = getattr(messages, f"{method}Response")
    if RPCS[method].kind is Kind.STREAM:
        replies = list(caller.stream(method, request, kind))
    else:
        replies = [caller.call(method, request, kind)]
    documents = (MessageToDict(reply, preserving_proto_field_name=True) for reply in replies)
    return [{k: v for k, v in document.items() if k not in _CHANGING} for document in documents]


def make(target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with closing(EmbeddedCaller(folder, "fixture")) as caller:
            for method, fields in WRITES:
                ask(caller, method, fields)
            answers = [
                {"method": method, "request": fields, "replies": ask(caller, method, fields)}
                for method, fields in READS
            ]
        with closing(Store(folder)) as store, gzip.GzipFile(target / "backup.gz", "wb") as file:
            backups.write(store, file)  # type: ignore[arg-type]
        (target / "data.mdb.gz").write_bytes(gzip.compress((folder / files.DATA).read_bytes()))
    lines = ",\n".join(json.dumps(answer, ensure_ascii=False) for answer in answers)
    (target / "answers.json").write_text(f"[\n{lines}\n]\n", "utf-8")


if __name__ == "__main__":
    make(FIXTURES / str(FORMAT))
