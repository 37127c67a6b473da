"""Write `docs/api-reference.md` from the comments in `proto/`, or with `--check` fail if stale."""

import argparse
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from generate_stubs import ROOT, comments, describe
from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    MethodDescriptorProto,
    ServiceDescriptorProto,
)

PAGE = ROOT / "docs/api-reference.md"
PACKAGE = ".notelith.v1."
INTRODUCTION = """\
# API reference

<!-- `make docs` writes this page from the comments in proto/. -->

Every service, message and enum of the package `notelith.v1`. [api.md](api.md) has what the calls
share. **Retry** says why a call may be sent again after `UNAVAILABLE` or `OVERLOADED`: it is
idempotent, or its `request_id` makes a repeat apply once. The SDKs retry only those.
"""

# A declaration's place in its file, as `SourceCodeInfo` gives it.
Place = tuple[int, ...]


class Section:
    """The part of the page that comes from one file."""

    def __init__(self, file: FileDescriptorProto) -> None:
        self._file = file
        self._said = comments(file)

    def blocks(self) -> Iterator[str]:
        file = self._file
        if not file.service:
            yield f"## {Path(file.name).name}"
        for index, service in enumerate(file.service):
            yield from self._service(service, (file.SERVICE_FIELD_NUMBER, index))
        for index, message in enumerate(file.message_type):
            yield from self._message(message, "", (file.MESSAGE_TYPE_FIELD_NUMBER, index))
        for index, enum in enumerate(file.enum_type):
            yield from self._enum(enum, "", (file.ENUM_TYPE_FIELD_NUMBER, index))

    def _heading(self, heading: str, place: Place) -> Iterator[str]:
        yield heading
        if place in self._said:
            yield self._said[place]

    def _cell(self, *place: int) -> str:
        return " ".join(self._said.get(place, "").split())

    def _service(self, service: ServiceDescriptorProto, place: Place) -> Iterator[str]:
        yield from self._heading(f"## {service.name}", place)
        rows = [
            [
                f"`{rpc.name}`",
                "stream " * rpc.client_streaming + _link(rpc.input_type, "request"),
                "stream " * rpc.server_streaming + _link(rpc.output_type, "response"),
                self._retry(rpc),
                self._cell(*place, service.METHOD_FIELD_NUMBER, index),
            ]
            for index, rpc in enumerate(service.method)
        ]
        yield _table(["RPC", "Takes", "Gives", "Retry", "Description"], rows)

    def _retry(self, rpc: MethodDescriptorProto) -> str:
        if rpc.options.idempotency_level:
            return "idempotent"
        (request,) = (m for m in self._file.message_type if PACKAGE + m.name == rpc.input_type)
        return "`request_id`" if any(f.name == "request_id" for f in request.field) else ""

    def _message(self, message: DescriptorProto, outer: str, place: Place) -> Iterator[str]:
        name = outer + message.name
        yield from self._heading(f"### {name}", place)
        rows = [
            [
                f"`{field.name}`",
                _declared_type(message, field),
                self._cell(*place, message.FIELD_FIELD_NUMBER, index),
            ]
            for index, field in enumerate(message.field)
        ]
        yield _table(["Field", "Type", "Description"], rows) if rows else "It has no fields."
        for index, oneof in enumerate(message.oneof_decl):
            if said := self._cell(*place, message.ONEOF_DECL_FIELD_NUMBER, index):
                yield f"`{oneof.name}`: {said}"
        for index, inner in enumerate(message.nested_type):
            if not inner.options.map_entry:
                inside = (*place, message.NESTED_TYPE_FIELD_NUMBER, index)
                yield from self._message(inner, f"{name}.", inside)
        for index, enum in enumerate(message.enum_type):
            yield from self._enum(enum, f"{name}.", (*place, message.ENUM_TYPE_FIELD_NUMBER, index))

    def _enum(self, enum: EnumDescriptorProto, outer: str, place: Place) -> Iterator[str]:
        yield from self._heading(f"### {outer}{enum.name}", place)
        rows = [
            [f"`{value.name}`", self._cell(*place, enum.VALUE_FIELD_NUMBER, index)]
            for index, value in enumerate(enum.value)
        ]
        yield _table(["Value", "Description"], rows)


def _declared_type(message: DescriptorProto, field: FieldDescriptorProto) -> str:
    for entry in message.nested_type:
        if entry.options.map_entry and field.type_name.endswith(f".{message.name}.{entry.name}"):
            return "map of {} to {}".format(*map(_type, entry.field))
    if field.label == field.LABEL_REPEATED:
        return f"repeated {_type(field)}"
    if field.proto3_optional:
        return f"optional {_type(field)}"
    if field.HasField("oneof_index"):
        return f"{_type(field)}, one of `{message.oneof_decl[field.oneof_index].name}`"
    return _type(field)


def _type(field: FieldDescriptorProto) -> str:
    if field.type_name.startswith(PACKAGE):
        return _link(field.type_name, field.type_name.removeprefix(PACKAGE))
    return field.type_name[1:] or field.Type.Name(field.type).removeprefix("TYPE_").lower()


def _link(full_name: str, label: str) -> str:
    return f"[{label}](#{full_name.removeprefix(PACKAGE).replace('.', '').lower()})"


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    # A bar ends a cell even inside backticks.
    lines = ["| " + " | ".join(c.replace("|", r"\|") for c in row) + " |" for row in [heads, *rows]]
    lines.insert(1, "|---" * len(heads) + "|")
    return re.sub(r"\|  (?=\|)", "| ", "\n".join(lines))


def render() -> str:
    files = sorted(describe(), key=lambda file: not file.service)
    names = [service.name for file in files for service in file.service]
    contents = "\n".join(f"- {_link(name, name)}" for name in names)
    blocks = [block for file in files for block in Section(file).blocks()]
    return "\n\n".join([INTRODUCTION.rstrip(), contents, *blocks]) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check, text = parser.parse_args().check, render()
    if not check:
        PAGE.write_text(text, "utf-8")
    elif not PAGE.exists() or PAGE.read_text("utf-8") != text:
        print(f"stale: {PAGE.relative_to(ROOT)}; run `make docs`")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
