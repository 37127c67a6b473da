import itertools
import socket
import threading

import pytest

import notelith_client
from notelith.core import limits
from notelith.core.errors import Reason
from notelith.rpc.address import DEFAULT_LISTEN
from notelith_client import _batches, errors
from notelith_client.v1.note_service_pb2 import GetNoteRequest, ImportNotesRequest
from support.servers import Server, paused


def test_the_client_agrees_with_the_server_on_names_and_limits():
    assert notelith_client.DEFAULT_ADDRESS == DEFAULT_LISTEN
    assert limits.ALL["note_bytes"] == _batches.NOTE_BYTES
    assert set(errors._BY_REASON) <= set(Reason.__members__)
    codes = {code.name for code in errors._BY_CODE} | {"INTERNAL", "DATA_LOSS"}
    assert {reason.status for reason in Reason} == codes


def test_a_client_knows_the_highest_revision_that_it_has_seen(client):
    revision = client.write("a.md", "").revision
    client.observe_revision(revision - 1)
    assert client.revision == revision
    client.observe_revision(revision + 1)
    assert client.revision == revision + 1


def test_write_get_and_delete(client):
    first = client.write("a.md", "one")
    client.write("a.md", b"caf\xe9")
    assert client.get("a").note.data == b"caf\xe9"
    assert client.get("a", revision=first.revision).note.content == "one"
    with pytest.raises(errors.StaleEtag):
        client.delete("a", etag=first.note.etag)
    client.delete("a")
    with pytest.raises(errors.NoteNotFound) as raised:
        client.get("a")
    assert (raised.value.reason, raised.value.metadata["ref"]) == ("NOTE_NOT_FOUND", "a")


def test_an_ambiguous_ref_lists_its_candidates(client):
    client.import_files([("x/Twin.md", ""), ("y/Twin.md", "")])
    with pytest.raises(errors.AmbiguousRef) as raised:
        client.get("Twin")
    assert raised.value.candidates == ["x/Twin.md", "y/Twin.md"]


def test_traverse_and_find_path(client):
    client.import_files([("a.md", "- knows [[b]]\n- owns [[c]]"), ("b.md", "[[d]]"), ("c.md", "")])
    client.write("d.md", "")
    assert [node.path for node in client.traverse("a", relations="knows").nodes] == ["b.md"]
    assert [node.path for node in client.find_path("a", "d").nodes] == ["a.md", "b.md", "d.md"]
    assert not client.find_path("d", "a", direction="out").found


def test_query_goes_through_every_page(client):
    client.import_files((f"{n:02}.md", f"---\nodd: {n % 2}\n---\n") for n in range(25))
    found = client.query(fields={"odd": "1"}, order="path", page_size=5)
    assert [note.path for note in found] == [f"{n:02}.md" for n in range(1, 25, 2)]


def test_validate_gives_every_finding(client):
    client.write("Task.md", "---\ntype: schema\nentity: task\nschema:\n  due: string\n---\n")
    client.import_files((f"{n}.md", "---\ntype: task\n---\n") for n in range(150))
    assert len(client.validate(type="task")) == len(client.validate()) == 150
    assert [finding.field for finding in client.validate("7.md")] == ["due"]


def test_a_folder_is_imported_and_exported_byte_for_byte(client, tmp_path):
    kept = {"a.md": b"\xef\xbb\xbfone\r\n", "build/b.markdown": b"two", "sub/keep.md": b""}
    passed_over = dict.fromkeys([".git/c.md", "drafts/d.md", "sub/e.md", "image.png"], b"")
    ignores = {".gitignore": b"drafts/\n!\n", "sub/.gitignore": b"*.md\n!keep.md\n"}
    for path, data in (kept | passed_over | ignores | {"binary.md": b"\1\2\3" * 9}).items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_bytes(data)
    (tmp_path / "dangling.md").symlink_to("nowhere")
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    total = client.import_folder(tmp_path)
    assert total.created == len(kept)
    assert {file.path for file in total.failed} == {"binary.md", "dangling.md", "sub/loop"}
    assert {file.path: file.data for file in client.export()} == kept
    assert client.import_folder(tmp_path).unchanged == len(kept)
    with pytest.raises(FileNotFoundError):
        client.import_folder(tmp_path / "absent")


def test_an_import_sums_its_batches_and_lists_a_file_too_large_to_send(client):
    files = [(f"{n}.md", "x" * 900_000) for n in range(7)]
    total = client.import_files([("huge.md", bytes(limits.ALL["message_bytes"])), *files])
    assert total.created == 7
    assert [(f.path, f.error_reason) for f in total.failed] == [("huge.md", "LIMIT_EXCEEDED")]


def test_an_error_in_the_callers_iterable_is_raised_as_itself(client):
    def files():
        yield "a.md", "text"
        raise LookupError("no more")

    with pytest.raises(LookupError):
        client.import_files(files())
    assert client.get("a").note.content == "text"


def test_watch_joins_a_change_that_comes_in_parts(client):
    folder = "f" * 200 + "/" + "g" * 200 + "/" + "h" * 200
    files = [{"path": f"{folder}/{n}.md"} for n in range(8_000)]
    client.write("a.md", "")
    with client.watch() as changes:
        list(
            client.notes.ImportNotes(iter([ImportNotesRequest(source=client.source, files=files)]))
        )
        assert len(next(changes).versions) == len(files)


def test_watch_goes_on_across_restarts_without_gap_or_repeat(start):
    server, client = start()
    with client.watch() as changes:
        written = [client.write("a.md", "").revision]
        seen = [next(changes).revision]
        for name, stop in [("b", Server.stop), ("c", Server.kill)]:
            stop(server)
            elsewhere, other = start()
            written.append(other.write(f"{name}.md", "").revision)
            elsewhere.stop()
            server, _ = start(listen=server.address)
            seen.append(next(changes).revision)
        assert seen == written
        assert changes.revision == written[-1]


def test_closing_a_watch_ends_its_iteration(client):
    client.write("a.md", "")
    changes = client.watch()
    threading.Timer(0.05, changes.close).start()
    assert list(changes) == []


def test_closing_the_client_ends_a_watch_that_waits_for_its_server(start):
    server, client = start()
    changes = client.watch()
    server.kill()
    threading.Timer(0.05, client.close).start()
    assert list(changes) == []
    with pytest.raises(errors.NotelithError, match="the client is closed"):
        client.get("a")


def test_retries_end_when_no_server_comes():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with notelith_client.connect(f":{held.getsockname()[1]}", retry_for=0.1) as client:
            for call in (client.watch, client.validate, lambda: client.import_files([])):
                with pytest.raises(errors.Unavailable):
                    call()


def test_an_error_in_progress_stops_an_import_at_once(client):
    def progress(so_far):
        raise LookupError(so_far.files)

    endless = ((f"{number}.md", "") for number in itertools.count())
    with pytest.raises(LookupError, match="2"):
        client.import_files(endless, batch_files=2, progress=progress)
    assert next(endless)[0] == "11.md"


def test_an_error_in_a_streams_requests_follows_the_replies(client):
    def requests():
        yield ImportNotesRequest(files=[{"path": "a.md"}])
        raise LookupError("no more")

    replies = client.notes.ImportNotes(requests())
    assert next(replies).created == 1
    with pytest.raises(LookupError):
        next(replies)


def test_a_wrong_argument_is_refused_before_it_is_sent(client):
    client.write("a.md", "")
    with pytest.raises(TypeError, match="takes a DeleteNoteRequest, not GetNoteRequest"):
        client.notes.DeleteNote(GetNoteRequest(source=client.source, ref="a"))
    with pytest.raises(ValueError, match="'up' is not one of 'out', 'in', 'both'"):
        client.traverse("a", direction="up")
    assert client.get("a").note.path == "a.md"


def test_calls_have_a_default_deadline(server):
    hasty = notelith_client.connect(server.address, timeout=0.1)
    with hasty, paused(server.process.pid), pytest.raises(errors.DeadlineExceeded):
        hasty.get("a")
