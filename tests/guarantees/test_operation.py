"""What an operator relies on: settings, the log, metrics, readiness and the files in deploy/."""

import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from configparser import ConfigParser
from pathlib import Path

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from notelith.cli.command_table import COMMANDS
from notelith.cli.main import main
from notelith.core.errors import NotelithError
from notelith.v1.note_service_pb2 import WriteNoteRequest
from support.api import refused
from support.load import Command
from support.servers import PATIENCE_SECONDS, eventually, paused
from support.stores import command, connected

DEPLOY = Path(__file__).parents[2] / "deploy"
PRIVATE = "zebrafinch"
SERVING, NOT_SERVING = (
    health_pb2.HealthCheckResponse.SERVING,
    health_pb2.HealthCheckResponse.NOT_SERVING,
)


def test_a_flag_is_over_the_environment_and_that_over_the_file(tmp_path):
    (file := tmp_path / "config.yml").write_text(
        "store: beside\n"
        "serve:\n"
        "  listen: :0\n"
        "  metrics: :0\n"
        "  log_level: error\n"
        "  log_format: text\n"
        "  workers: 3\n"
    )
    env = {"NOTELITH_LOG_LEVEL": "info", "NOTELITH_LOG_FORMAT": "json", "NOTELITH_WORKERS": "2"}
    # The flag repeats the default, and still counts.
    with Command(None, "--config", file, "--workers", "1", env=env, quiet=False) as server:
        assert server.announced["store"] == str(tmp_path / "beside")
        assert server.page("/ready") == (200, "ready\n")
        assert server.children("extra_front") == []
        eventually(lambda: server.log)
    assert [record["message"] for record in server.records] == ["serving", "draining", "stopped"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("serve:\n  listen: :0\n  worker: 2\n", [":3:", "worker", "workers"]),
        ("serve:\n  workers: many\n", [":2:", "workers", "many"]),
        ("serve:\n  workers: [1]\n", [":2:", "one value"]),
        ("serve:\n  log_level: loud\n", [":2:", "error, warning, info, debug"]),
        ("serve:\n  insecure: perhaps\n", [":2:", "neither true nor false"]),
        ("serve:\n  listen: nowhere\n", [":2:", "HOST:PORT"]),
        ("workers: 2\n", [":1:", "belongs under `serve:`"]),
        ("serve: 2\n", [":1:", "a map of settings"]),
        ("- serve\n", [":1:", "a map of settings"]),
        (None, ["cannot read"]),
    ],
)
def test_a_bad_setting_is_named_and_nothing_starts(run, store, tmp_path, text, words):
    file = tmp_path / "config.yml"
    if text:
        file.write_text(text)
    message = run("--config", file, "--store", store, "serve", status=1)["error"]["message"]
    assert all(word in message for word in [str(file), *words]), message
    assert not store.exists()


def test_a_bad_variable_is_named(run, store, monkeypatch):
    monkeypatch.setenv("NOTELITH_WORKERS", "0")
    assert "NOTELITH_WORKERS" in run("--store", store, "serve", status=2)["error"]["message"]


def test_a_file_that_travels_with_notes_cannot_set_up_a_server(run, store, tmp_path):
    (tmp_path / "notelith.yml").write_text("serve:\n  insecure: true\n")
    assert "--config" in run("--store", store, "serve", status=1)["error"]["message"]


def test_other_commands_find_the_configured_store(run, tmp_path, monkeypatch):
    (file := tmp_path / "config.yml").write_text("store: filed\n")
    run("--config", file, "source", "create", "one")
    monkeypatch.setenv("NOTELITH_STORE", "named")
    run("--config", file, "source", "create", "two")
    for store, source in {"filed": "one", "named": "two"}.items():
        listed = run("--config", file, "--store", store, "source", "list")["sources"]
        assert {each["name"] for each in listed} == {"main", source}


def test_logs_hold_no_note_text_or_secret(store, tmp_path):
    (vault := tmp_path / "vault").mkdir()
    broken = f"---\n{PRIVATE}: [{PRIVATE}\ncreated: {PRIVATE}\n---\n[[{PRIVATE}]]"
    (vault / "warned.md").write_text(broken)
    schema = f"---\nschema:\n  state(enum): [a]\n---\n- [state] {PRIVATE}\n"
    (vault / "found.md").write_text(schema)
    (vault / "failed.md").write_text("> " * 600 + PRIVATE)
    env = {"NOTELITH_LLM_KEY": f"key-{PRIVATE}"}
    with Command(store, vault, "--log-level", "debug", env=env) as server:
        with connected(server, server.socket) as owner:
            secret = owner.CreateToken(token={"name": "ops", "role": "ROLE_ADMIN"}).secret
        with connected(server, token=secret) as api:
            api.write("a.md", f"---\ntitle: {PRIVATE}\n---\n- [c] {PRIVATE} #{PRIVATE}\n")
            assert api.Search(query=PRIVATE).hits
            for attempt in [
                lambda: api.GetNote(ref=f"no {PRIVATE}"),
                lambda: api.EditNote(ref=f"no {PRIVATE}", edits=[{"append": PRIVATE}]),
                lambda: api.UsePack(files={"files": [{"name": "p.yaml", "content": broken}]}),
            ]:
                with pytest.raises(NotelithError):
                    attempt()
        with connected(server, token=f"nlt_{PRIVATE}") as stranger, refused("UNAUTHENTICATED"):
            stranger.GetStatus()
        assert server.page(f"/{PRIVATE}")[0] == 404
        shown = server.page("/metrics")[1]
    for private in (PRIVATE, secret[-48:]):
        assert private not in server.log + shown
    records = server.records
    assert all({"time", "level", "process", "pid", "message"} <= each.keys() for each in records)
    assert {each.get("path") for each in records} == {None, "warned.md", "found.md", "failed.md"}
    calls = {(each["method"], each["code"]) for each in records if each["message"] == "call"}
    assert {("Search", "OK"), ("GetNote", "NOT_FOUND"), ("GetStatus", "UNAUTHENTICATED")} <= calls


FAULTS = """
import logging, sys, threading, warnings
from notelith.rpc import status; from notelith.server import logs
logs.start("front")
text = sys.argv[1]
try:
    try:
        int(text)
    except ValueError:
        {}[text]
except KeyError as error:
    status.as_refusal(error, "GetNote")
logging.getLogger("library").error("could not read %s", text)
warnings.warn(text)
logs.log.warning("cannot reach %s", f"postgresql://ops:{text}@db/notes?password={text}")
logs.log.warning("a file failed", extra={"path": "two\\nlines\\x1b[2J.md"})
thread = threading.Thread(target=int, args=[text])
thread.start()
thread.join()
float(text)
"""


@pytest.mark.parametrize("form", ["json", "text"])
def test_a_fault_is_logged_as_its_type_and_frames(form):
    env = os.environ | {"NOTELITH_LOG_FORMAT": form}
    line = [sys.executable, "-c", FAULTS, PRIVATE]
    log = subprocess.run(line, env=env, capture_output=True, text=True, check=False).stderr
    assert PRIVATE not in log
    lines = log.splitlines()
    assert len(lines) == 7 and all(map(str.isprintable, lines))
    if form == "json":
        first = json.loads(lines[0])
        assert (first["message"], first["error"]) == ("GetNote failed", "KeyError")
        assert first["traceback"][:2] == ["__main__:10 <module>", "caused by ValueError"]
    else:
        assert 'message="GetNote failed" error=KeyError' in lines[0]


def test_metrics_count_the_calls_of_every_front_and_describe_the_store(store):
    with Command(store, "--workers", "2") as server:
        with paused(*eventually(lambda: server.children("indexer"))):
            for number in range(12):
                # The kernel shares connections among the fronts.
                with server.channel() as channel:
                    request = WriteNoteRequest(path=f"{number % 5}.md", content=f"word {number}")
                    write = channel.unary_unary("/notelith.v1.NoteService/WriteNote")
                    write(request.SerializeToString())
            assert server.metric("follower_lag_revisions", follower="search") == 12
        eventually(lambda: server.metric("follower_lag_revisions") == 0)
        with connected(server) as api, refused("NOTE_NOT_FOUND"):
            api.GetNote(ref="absent")
        assert server.metric("calls_total", method="WriteNote", code="OK") == 12
        assert server.metric("calls_total", method="GetNote", code="NOT_FOUND") == 1
        assert server.metric("call_seconds_bucket", method="WriteNote", le="+Inf") == 12
        assert server.metric("call_seconds_count") == 13
        assert server.metric("call_seconds_sum", method="WriteNote") > 0
        assert (server.metric("revision"), server.metric("notes")) == (12, 5)
        used = server.metric("map_used_bytes")
        assert 0 < used <= (store / "data.mdb").stat().st_size <= server.metric("map_size_bytes")
        for role in ("extra_front", "monitor"):
            os.kill(*server.children(role), signal.SIGKILL)
        eventually(lambda: server.metric("restarts_total") == 2)
        assert server.metric("calls_total") == 13


def test_health_and_systemd_are_told_when_the_server_is_ready(store, tmp_path_factory):
    path = tmp_path_factory.mktemp("n") / "s"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(os.fsencode(path))
        manager.settimeout(PATIENCE_SECONDS)
        with Command(store, env={"NOTIFY_SOCKET": str(path)}) as server, server.channel() as line:
            health = health_pb2_grpc.HealthStub(line)

            def state():
                answer = health.Check(health_pb2.HealthCheckRequest()).status
                return answer, *server.page("/ready"), server.metric("ready")

            assert manager.recv(100) == b"READY=1"
            assert state() == (SERVING, 200, "ready\n", 1)
            request = health_pb2.HealthCheckRequest()
            watch, leaver = (health.Watch(request, timeout=PATIENCE_SECONDS) for _ in range(2))
            assert next(watch).status == next(leaver).status == SERVING
            leaver.cancel()

            # The replacement is caught while it is still loading its modules.
            (first,) = server.children("writer")
            os.kill(first, signal.SIGKILL)
            (second,) = eventually(lambda: set(server.children("writer")) - {first})
            with paused(second):
                assert state() == (NOT_SERVING, 503, "no_writer\n", 0)
            assert [next(watch).status, next(watch).status] == [NOT_SERVING, SERVING]
            assert state() == (SERVING, 200, "ready\n", 1)
            watch.cancel()

            with paused(second):
                request = WriteNoteRequest(path="last.md", content="text").SerializeToString()
                last = line.unary_unary("/notelith.v1.NoteService/WriteNote").future(request)
                eventually(lambda: server.metric("calls_in_progress") == 1)
                server.process.terminate()
                assert manager.recv(100) == b"STOPPING=1"
                assert server.page("/ready") == (503, "stopping\n")
            assert b"last.md" in last.result()
            assert server.wait() == 0


def unit():
    parser = ConfigParser(interpolation=None)
    parser.read(DEPLOY / "notelith.service")
    return parser["Service"]


def test_the_unit_and_its_configuration_start_a_server(store):
    _, flag, installed, verb = shlex.split(unit()["ExecStart"])
    assert installed in (DEPLOY / "config.yml").read_text() and verb == "serve"
    with Command(store, flag, DEPLOY / "config.yml") as server:
        assert len(server.children("extra_front")) == 1


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit(tmp_path):
    program = shlex.split(unit()["ExecStart"])[0]
    text = (DEPLOY / "notelith.service").read_text().replace(program, sys.executable)
    (file := tmp_path / "notelith.service").write_text(text)
    line = ["systemd-analyze", "verify", "--man=no", file]
    checked = subprocess.run(line, capture_output=True, text=True, check=False)
    # It may also find fault with the machine's own units.
    assert (checked.returncode, "notelith" in checked.stderr) == (0, False), checked.stderr


def test_bash_completes_commands_options_choices_and_files(tmp_path):
    (tmp_path / "completion").write_text(command("completion", "bash").stdout)
    (tmp_path / "my.pem").touch()

    def offered(line):
        script = """source completion
            COMP_WORDS=(notelith "$@") COMP_CWORD=$#
            function=$(complete -p notelith | sed 's/.*-F \\([^ ]*\\).*/\\1/')
            $function
            printf '%s\\n' "${COMPREPLY[@]}" """
        bash = ["bash", "-c", script, "bash", *line.split(" ")]
        return subprocess.run(bash, cwd=tmp_path, capture_output=True, text=True).stdout.split()

    assert set(offered("")) == set(COMMANDS)
    assert offered("token rev") == ["revoke"]
    assert sorted(offered("serve --log-")) == ["--log-format", "--log-level"]
    assert offered("serve --log-level w") == ["warning"]
    assert offered("serve --tls-key my") == ["my.pem"]
    assert offered("get --sto") == ["--store"]


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_the_other_shells_get_every_command(capsys, shell):
    assert main(["completion", shell]) == 0
    script = capsys.readouterr().out
    assert all(name in script for name in [*COMMANDS, "log-level"])
    if shutil.which(shell):
        subprocess.run([shell, "-n"], input=script, text=True, check=True)
