"""What any gRPC client can rely on: the catalogue, health, reflection and headers."""

import grpc
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from google.rpc import code_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

import notelith_client
from notelith.core.errors import Reason
from notelith.engine.methods import Kind
from notelith.registry import METHODS
from notelith.registry import RPCS as HANDLED
from notelith.rpc import address
from notelith.rpc import descriptors as catalog
from notelith.v1.error_reason_pb2 import ErrorReason
from notelith_client import errors
from notelith_client.v1.history_service_pb2 import ListVersionsRequest
from notelith_client.v1.note_service_pb2 import WriteNoteRequest

RPCS = [method for service in catalog.services() for method in service.methods]


def test_every_rpc_has_a_method_and_every_method_an_rpc():
    assert sorted(rpc.name for rpc in RPCS) == sorted(HANDLED)


def test_every_method_names_code_that_exists():
    for method in METHODS.values():
        assert callable(method.decode)
        assert callable(method.handler)
        assert method.prepare is None or method.kind is Kind.WRITE


def test_a_method_streams_when_its_rpc_does():
    for rpc in RPCS:
        kind = METHODS[rpc.name].kind
        streams = kind in (Kind.STREAM, Kind.SCAN)
        assert streams == (rpc.server_streaming and not rpc.client_streaming)
        assert rpc.client_streaming == (rpc.name in ("ImportNotes", "IngestStream", "ReadStream"))
        # The remote caller finds a service through its request.
        assert rpc.input_type.file is rpc.containing_service.file


def test_reasons_are_those_of_the_proto():
    ours = {f"ERROR_REASON_{reason.name}": reason.value[0] for reason in Reason}
    assert ours | {"ERROR_REASON_UNSPECIFIED": 0} == dict(ErrorReason.items())
    assert {reason.status for reason in Reason} <= set(code_pb2.Code.keys())


def test_no_rpc_is_broken_by_an_empty_or_garbled_request(start):
    server, client = start()
    for rpc in RPCS:
        if not rpc.server_streaming:
            call = client.channel.unary_unary(f"/{rpc.containing_service.full_name}/{rpc.name}")
            try:
                call(b"")
            except errors.NotelithError as error:
                assert error.reason not in ("", "INTERNAL"), rpc.name
            with pytest.raises(errors.InvalidArgument):
                call(b"\xff\xff\xff")
    assert server.log == ""


def test_health_covers_the_server_and_each_service(channel):
    health = health_pb2_grpc.HealthStub(channel)
    for name in ["", *(service.full_name for service in catalog.services())]:
        reply = health.Check(health_pb2.HealthCheckRequest(service=name))
        assert reply.status == reply.SERVING


def test_reflection_describes_the_services_and_the_error_details(channel):
    database = ProtoReflectionDescriptorDatabase(channel)
    assert {service.full_name for service in catalog.services()} < set(database.get_services())
    pool = DescriptorPool(database)
    assert "Traverse" in pool.FindServiceByName("notelith.v1.GraphService").methods_by_name
    assert "reason" in pool.FindMessageTypeByName("google.rpc.ErrorInfo").fields_by_name


def test_reflection_answers_as_version_one_too(channel):
    ask = channel.stream_stream("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo")
    request = reflection_pb2.ServerReflectionRequest(list_services="")
    (reply,) = ask(iter([request.SerializeToString()]))
    assert b"notelith.v1.NoteService" in reply


def test_history_records_the_actor_header(server, client):
    with notelith_client.connect(server.address, source=client.source, actor="Zoë 100%") as zoe:
        zoe.write("a.md", "text")
    reply = client.history.ListVersions(ListVersionsRequest(source=client.source, ref="a.md"))
    assert reply.versions[0].actor == "Zoë 100%"


@pytest.mark.parametrize("header", ["x" * 257, "%ff", "two%0Alines"])
def test_a_bad_actor_header_is_refused(client, header):
    request = WriteNoteRequest(source=client.source, path="a.md", content="text")
    with pytest.raises(errors.InvalidArgument, match="notelith-actor"):
        client.notes.WriteNote(request, metadata=[("notelith-actor", header)])


def test_an_unknown_method_is_unimplemented(channel):
    with pytest.raises(grpc.RpcError) as failure:
        channel.unary_unary("/notelith.v1.NoteService/Nothing")(b"")
    assert failure.value.code() is grpc.StatusCode.UNIMPLEMENTED


@pytest.mark.parametrize(
    ("peer", "local"),
    [
        ("ipv4:127.0.0.1:5000", True),
        ("ipv6:%5B::1%5D:5000", True),
        ("unix:", True),
        ("ipv4:192.0.2.127:5000", False),
        ("ipv6:%5B::12%5D:5000", False),
    ],
)
def test_only_loopback_and_the_private_socket_are_local(peer, local):
    assert address.is_local_peer(peer) is local
