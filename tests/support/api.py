"""The RPCs as methods: `api.GetNote(ref="A")` builds the request and returns the reply."""

import importlib
import pkgutil
from contextlib import contextmanager

import pytest
from google.protobuf.message_factory import GetMessageClass

import notelith.v1
from notelith.cli.query_values import to_plain
from notelith.core.errors import NotelithError, Reason
from notelith.v1.note_service_pb2 import File, ImportNotesRequest

_RPCS = {
    method.name: method
    for module in pkgutil.iter_modules(notelith.v1.__path__)
    for service in importlib.import_module(
        f"notelith.v1.{module.name}"
    ).DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


class Api:
    def __init__(self, caller):
        self.caller = caller

    def __getattr__(self, name):
        method = _RPCS[name]
        request, reply = GetMessageClass(method.input_type), GetMessageClass(method.output_type)
        send = self.caller.stream if method.server_streaming else self.caller.call
        return lambda **fields: send(name, request(**fields), reply)

    def write(self, path, text="", **fields):
        body = {"data" if isinstance(text, bytes) else "content": text}
        return self.WriteNote(path=path, **body, **fields)

    def load(self, notes, **fields):
        """Import one batch, given as text or bytes by path, or as `File`s."""
        if isinstance(notes, dict):
            notes = [
                File(path=path, data=text if isinstance(text, bytes) else text.encode())
                for path, text in notes.items()
            ]
        request = ImportNotesRequest(files=notes, **fields)
        (reply,) = self.caller.import_batches([request.SerializeToString()])
        return reply

    def files(self, **fields):
        """The bytes of every note, by path."""
        return {f.path: f.data for reply in self.ExportNotes(**fields) for f in reply.files}

    def rows(self, statement, **fields):
        """A statement's rows, as lists of plain values."""
        replies = self.RunQuery(statement=statement, **fields)
        return [[*map(to_plain, row.values)] for reply in replies for row in reply.rows]

    def reached(self, ref, **fields):
        return sorted(node.path for node in self.Traverse(ref=ref, **fields).nodes)

    def found(self, source="", **wanted):
        return [note.path for note in self.QueryNotes(source=source, filter=wanted).notes]

    def edges(self, source="main", **fields):
        """Every edge at a source's notes, as sorted (path, verb, path)."""
        reply = self.Traverse(ref=f"memory://{source}/*", max_nodes=100_000, **fields)
        paths = {node.id: node.path for node in (*reply.starts, *reply.nodes)}
        return sorted((paths[e.from_id], e.type, paths[e.to_id]) for e in reply.edges)

    def assert_sound(self):
        assert list(self.CheckStore().problems) == []


@contextmanager
def refused(reason, *words):
    """Expect a refusal with this reason, whose message holds each of the words."""
    with pytest.raises(NotelithError) as caught:
        yield caught
    assert caught.value.reason is Reason[reason], caught.value.message
    for word in words:
        assert word in caught.value.message
