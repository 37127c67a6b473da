import importlib
import inspect
import pkgutil

import pytest

import notelith_client
from notelith_client import _batches, _rpcs, aio, v1
from notelith_client._services import AsyncServices, Services
from notelith_client.v1.note_service_pb2 import BatchWriteRequest, GetNoteRequest


@pytest.mark.parametrize("form", [Services, AsyncServices])
def test_every_rpc_of_the_descriptors_has_a_stub(form):
    modules = pkgutil.iter_modules(v1.__path__, f"{v1.__name__}.")
    files = [importlib.import_module(m.name).DESCRIPTOR for m in modules if m.name.endswith("_pb2")]
    declared = {
        (service.name, rpc.name)
        for file in files
        for service in file.services_by_name.values()
        for rpc in service.methods
    }
    stubs = vars(form(None))
    assert declared == {
        (type(stub).__name__.removeprefix("Async"), name)
        for stub in stubs.values()
        for name in vars(stub)
    }
    assert not stubs.keys() & {*dir(notelith_client.Client), *dir(aio.AsyncClient), "channel"}


def test_both_forms_have_the_same_methods():
    def methods(form):
        found = inspect.getmembers(form, inspect.isfunction)
        return {name: list(inspect.signature(f).parameters) for name, f in found if name[0] != "_"}

    assert methods(notelith_client.Client) == methods(aio.AsyncClient)
    assert methods(aio.AsyncClient)["get"] == ["self", "ref", "revision", "note_only"]


def test_a_request_is_completed_in_a_copy():
    operations = [{"write": {"path": "a.md"}}, {"delete": {"source": "own"}}]
    given = BatchWriteRequest(operations=operations)
    sent = _rpcs.completed(given, "mine")
    assert given == BatchWriteRequest(operations=operations)
    assert sent.request_id not in ("", _rpcs.completed(given, "mine").request_id)
    operations[0]["write"]["source"] = "mine"
    assert sent == BatchWriteRequest(operations=operations, request_id=sent.request_id)
    assert _rpcs.completed(GetNoteRequest(), "") == GetNoteRequest()


def test_batches_are_cut_by_size_and_by_count():
    def counts(sizes, most):
        files = ((f"{number}.md", bytes(size)) for number, size in enumerate(sizes))
        return [len(b.request.files) for b in _batches.of_files(files, _batches.Batcher(most))]

    assert counts([], 2) == [0]
    assert counts([1] * 4, 2) == [2, 2]
    assert counts([16 << 20, 1, 7 << 20, 7 << 20, 7 << 20], 9) == [1, 3, 1]
    with pytest.raises(ValueError, match="batch_files"):
        counts([1], 0)


def test_text_that_is_not_unicode_fails_alone():
    files = [("caf\udce9.md", b""), ("b.md", "\ud800"), ("c.md", "")]
    (batch,) = _batches.of_files(files, _batches.Batcher(9))
    assert [file.path for file in batch.unsent] == ["caf\ufffd.md", "b.md"]
    assert [file.path for file in batch.request.files] == ["c.md"]
