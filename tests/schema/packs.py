"""Packs, notes and public data for the schema tests."""

from pathlib import Path
from textwrap import dedent, indent

import pytest

from notelith.schema.bundled import base_pack
from notelith.schema.inheritance import resolve_files
from notelith.v1.finding_pb2 import FindingCode
from notelith.v1.parsed_note_pb2 import ParsedNote

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


def public(name):
    if not (DATA / name).exists():
        pytest.skip(f"the public data ../shared/data/{name} is not beside the checkout")
    return DATA / name


def manifest(body="", name="lab"):
    """The body starts on line 4."""
    head = f"api_version: gbrain-schema-pack-v1\nname: {name}\nversion: 1.0.0\n"
    return head + dedent(body).lstrip("\n")


def resolved(body="", **others):
    files = {"lab": body} | others
    return resolve_files([(f"{name}.yaml", manifest(text, name)) for name, text in files.items()])


def pack_of(body="", **others):
    return resolved(body, **others).pack


def parse(text, path="n.md", pack=None):
    rules = (pack or base_pack()).rules("main")
    return ParsedNote.FromString(rules.parse(path, dedent(text).lstrip("\n").encode(), 0))


def schema_note(fields, entity="Task", more=""):
    """The first field is on line 5."""
    block = indent(dedent(fields).strip("\n"), "  ")
    return f"---\ntype: schema\nentity: {entity}\nschema:\n{block}\n{more}\n---\n"


def brief(findings):
    codes = (FindingCode.Name(each.code).removeprefix("FINDING_CODE_") for each in findings)
    return [f"{f.field} {code.lower()} {f.line}" for f, code in zip(findings, codes, strict=True)]


def files_of(body, name="lab"):
    return {"files": [{"name": f"{name}.yaml", "content": manifest(body, name)}]}
