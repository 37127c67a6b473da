import os
import socket
from contextlib import closing
from urllib.parse import quote

import grpc
import pytest
from google.rpc.error_details_pb2 import BadRequest, ErrorInfo
from grpc_status import rpc_status

from notelith.core import limits
from notelith.core.errors import DOMAIN, NotelithError, Reason
from notelith.embedded import EmbeddedCaller
from notelith.rpc import status
from notelith.rpc.client import RemoteCaller
from notelith.v1 import note_service_pb2 as notes
from notelith.v1.finding_pb2 import Finding
from notelith_client import errors
from notelith_client.v1.graph_service_pb2 import QueryNotesRequest
from notelith_client.v1.graph_service_pb2_grpc import GraphServiceStub


@pytest.fixture
def remote(server):
    with closing(RemoteCaller(server.address, "tester")) as caller:
        yield caller


def strict_schema(fields):
    declared = "".join(f"  field_{number}: string\n" for number in range(fields))
    head = "type: schema\nentity: task\nsettings:\n  validation: strict\n"
    return f"---\n{head}schema:\n{declared}---\n"


def refusal(caller, method, request):
    with pytest.raises(NotelithError) as raised:
        caller.call(method, request, getattr(notes, f"{method}Response"))
    return raised.value


def test_a_standard_client_reads_the_details(channel):
    with pytest.raises(grpc.RpcError) as failure:
        GraphServiceStub(channel).QueryNotes(QueryNotesRequest(page_size=-1))
    assert failure.value.code() is grpc.StatusCode.INVALID_ARGUMENT
    info, request = ErrorInfo(), BadRequest()
    details = rpc_status.from_call(failure.value).details
    assert details[0].Unpack(info) and details[1].Unpack(request)
    assert (info.reason, info.domain) == ("INVALID_ARGUMENT", DOMAIN)
    assert request.field_violations[0].field == "page_size"


def test_a_refusal_is_the_same_through_a_server_as_without(remote, client, tmp_path):
    def write(path, content="", **more):
        return notes.WriteNoteRequest(source=client.source, path=path, content=content, **more)

    setup = [write("a/Twin.md"), write("b/Twin.md"), write("Task.md", strict_schema(2))]
    cases = [
        ("GetNote", notes.GetNoteRequest(source=client.source, ref="Zoë 100%")),
        ("GetNote", notes.GetNoteRequest(source=client.source, ref="Twin")),
        ("GetNote", notes.GetNoteRequest(source="absent", ref="Twin")),
        ("WriteNote", write("../outside.md")),
        ("WriteNote", write("a/Twin.md", "other", create_only=True)),
        ("WriteNote", write("t.md", "---\ntype: task\n---\n")),
    ]
    seen = []
    with closing(EmbeddedCaller(tmp_path / "store", "tester")) as embedded:
        for caller in (embedded, remote):
            for request in setup:
                caller.call("WriteNote", request, notes.WriteNoteResponse)
            seen.append([vars(refusal(caller, *case)) for case in cases])
    assert seen[0] == seen[1]
    assert len(seen[1][-1]["findings"]) == 2


def test_findings_that_do_not_fit_are_counted(client):
    client.write("Task.md", strict_schema(300))
    with pytest.raises(errors.SchemaViolation, match="of 300 findings sent") as raised:
        client.write("t.md", "---\ntype: task\n---\n")
    assert 0 < len(raised.value.findings) < 300
    assert raised.value.metadata["finding_count"] == "300"


def test_a_long_message_still_reaches_the_client(client):
    client.write("a.md", "")
    # Between its soft and hard limits on trailers, gRPC drops calls at random.
    for _ in range(30):
        with pytest.raises(errors.NoteNotFound) as raised:
            client.get("語" * 2_700)
    assert raised.value.metadata["truncated"] == "ref"


def test_the_worst_error_fits_in_the_trailers():
    text = "語\udcff" * 5_000
    findings = [Finding(path="語" * 40, field="f", message="語" * 40)] * 10_000
    lines = "\n".join(f"folder/{number}.md" for number in range(1_000))
    error = NotelithError(Reason.SCHEMA_VIOLATION, text, findings, ref=text, candidates=lines)
    rich = status.encode(error)
    assert len(quote(rich.message, safe=" .\\")) + rich.ByteSize() * 4 / 3 < 8_000
    back = status.decode(rich.SerializeToString())
    assert set(back.metadata["candidates"].splitlines()) < set(lines.splitlines())
    assert status.encode(status.Relayed(rich.SerializeToString())) == rich


def test_a_fault_of_ours_is_logged_and_its_text_is_not_sent(caplog):
    error = status.as_refusal(KeyError("a private title"), "GetNote")
    assert error.reason is Reason.INTERNAL
    assert "private" not in error.message
    assert "GetNote failed" in caplog.text and "KeyError" in caplog.text


def test_a_message_over_the_limit_is_refused_by_name(remote):
    data = bytes(limits.ALL["message_bytes"])
    error = refusal(remote, "WriteNote", notes.WriteNoteRequest(path="a.md", data=data))
    assert (error.reason, error.metadata) == (Reason.LIMIT_EXCEEDED, {"limit": "message_bytes"})


def test_an_unreachable_server_is_one_line(capfd):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with closing(RemoteCaller(address, "")) as caller:
            error = refusal(caller, "GetNote", notes.GetNoteRequest(ref="a"))
    assert error.reason is Reason.UNAVAILABLE
    assert error.message == f"cannot reach the server at {address}: connection refused"
    assert capfd.readouterr().err == ""


def test_loopback_is_never_reached_through_a_proxy(server, monkeypatch):
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        with closing(RemoteCaller(server.address, "")) as caller:
            error = refusal(caller, "GetNote", notes.GetNoteRequest(source="absent", ref="a"))
    assert error.reason is Reason.SOURCE_NOT_FOUND
