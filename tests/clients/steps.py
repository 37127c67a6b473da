"""Playing a scenario's steps. `clients/conformance/README.md` describes them."""

import os
import socket
import uuid
from contextlib import closing
from functools import cached_property

from clients.relay import READ_STREAM, RPCS, Relay
from clients.values import Tagged, differences, fill
from notelith.v1.note_service_pb2 import ExportNotesRequest, ExportNotesResponse
from support.servers import paused

_FILE_TIME_NS = 1_700_000_000_250_000_000


class Play:
    """Each `_do_` method is a step. One that returns nothing has sent the driver a command."""

    def __init__(self, driver, host, folder, cleanup):
        self._driver, self._host, self._folder, self._cleanup = driver, host, folder, cleanup
        self._source = uuid.uuid4().hex
        self._names = host.names | {"source": self._source, "server": host.address}
        self._names |= {"folder": str(folder), "language": driver.language}
        self._address = driver.address_of(host)
        self._progress, self._times = [], 0

    def run(self, steps):
        self._driver.ask(op="connect", address=self._address, source=self._source)
        for number, step in enumerate(steps, 1):
            try:
                self._step(**step)
            except Exception as error:
                error.add_note(f"in step {number}, `{next(iter(step))}`")
                raise

    def _step(self, ok=None, error=None, name=None, later=False, **step):
        (action, argument), *options = fill(step, self._look_up).items()
        answer = getattr(self, f"_do_{action}")(argument, **dict(options))
        if later:
            return
        answer = answer or self._answer()
        outcome, wanted = ("error", error) if error else ("ok", ok)
        assert outcome in answer, f"expected `{outcome}`, not {str(answer)[:2_000]}"
        self._names[name] = answer[outcome]
        if wanted is not None:
            found = list(differences(answer[outcome], fill(wanted, self._look_up), outcome))
            assert not found, "\n".join(found[:20])

    def _look_up(self, name):
        match name:
            case "revision":
                return str(self._host.revision())
            case "relay":
                return self._relay.address
            case "dead":
                # It is bound, so nobody else can have it, and it accepts no connection.
                held = self._cleanup.enter_context(socket.socket())
                held.bind(("127.0.0.1", 0))
                return f"127.0.0.1:{held.getsockname()[1]}"
        return self._names[name]

    @cached_property
    def _relay(self):
        return self._cleanup.enter_context(closing(Relay(self._host.address)))

    def _answer(self):
        while "progress" in (answer := self._driver.receive()):
            self._progress.append(answer["progress"])
            self._driver.send({})
        if times := self._times:
            # Each repeat of a call must have had the same answer.
            self._times, once = 0, answer["ok"][: len(answer["ok"]) // times]
            assert answer["ok"] == once * times
            return {"ok": once}
        return answer

    def _do_connect(self, options):
        defaults = {"op": "connect", "address": self._address, "source": self._source}
        self._driver.send(defaults | options)

    def _do_call(self, method, **body):
        self._driver.send({"op": "call", "method": method, **(body or {"request": {}})})

    def _do_together(self, calls, times):
        self._times = times
        commands = [{"op": "call", **call} for call in calls]
        self._driver.send({"op": "together", "commands": commands * times})

    def _do_pages(self, method, request):
        self._driver.send({"op": "pages", "method": method, "request": request})

    def _do_execute(self, statement, **options):
        self._driver.send({"op": "execute", "request": {"statement": statement, **options}})

    def _do_watch(self, request):
        self._driver.send({"op": "watch", "request": request})

    def _do_changes(self, count):
        self._driver.send({"op": "changes", "count": count})

    def _do_answer(self, _):
        """The answer to a step that said `later`."""

    def _do_import(self, options, hold=False):
        self._progress = []
        self._driver.send({"op": "import", **options})
        if hold:
            first = self._driver.receive()
            assert "progress" in first, first
            self._progress.append(first["progress"])
            return {"ok": first}
        return self._totals()

    def _do_resume(self, _):
        self._driver.send({})
        return self._totals()

    def _totals(self):
        answer = self._answer()
        if totals := answer.get("ok"):
            totals["stored"] = totals["created"] + totals["updated"] + totals["unchanged"]
            totals["failed"].sort(key=lambda file: file["path"])
            totals["progress"] = self._progress
        return answer

    def _do_server(self, action):
        if action == "pause":
            self._cleanup.enter_context(paused(self._host.server.process.pid))
        else:
            {"kill": self._host.server.kill, "start": self._host.start}[action]()
        return {"ok": {}}

    def _do_faults(self, faults):
        self._relay.faults += faults
        return {"ok": {}}

    def _do_relay_read_streams(self, _):
        self._relay.knows_read_streams = True
        return {"ok": {}}

    def _do_last_batch(self, _):
        streams = [call for call in self._relay.calls if call["method"] == READ_STREAM]
        return {"ok": streams[-1]["requests"][-1]}

    def _do_relayed(self, method):
        calls = [call for call in self._relay.calls if call["method"] == method]
        self._relay.calls[:] = [call for call in self._relay.calls if call["method"] != method]
        return {"ok": calls}

    def _do_call_every_rpc(self, _):
        """The relay refuses each, so that an empty request can do the shared store no harm."""
        reached = {}
        for method, rpc in RPCS.items():
            self._relay.faults.append({"method": method, "code": "ABORTED", "reason": method})
            body = {"requests": [{}]} if rpc.client_streaming else {"request": {}}
            self._do_call(method, **body)
            reached[method] = self._answer().get("error", {}).get("reason") == method
        return {"ok": {"unreached": [method for method in RPCS if not reached[method]]}}

    def _do_files(self, files):
        for number, (path, content) in enumerate(files.items()):
            place = self._folder / path
            place.parent.mkdir(parents=True, exist_ok=True)
            match content:
                case Tagged("link", target):
                    place.symlink_to(target)
                    continue
                case Tagged("pipe", _):
                    os.mkfifo(place)
                case Tagged("sparse", size):
                    place.touch()
                    os.truncate(place, int(size))
                case _:
                    place.write_bytes(content if isinstance(content, bytes) else content.encode())
            os.utime(place, ns=(0, _FILE_TIME_NS + number * 10**9))
        return {"ok": {}}

    def _do_command_line_import(self, folder, source):
        failed = self._host.command("import", folder, "--source", source)["failed"]
        failed = [{"path": file["path"]} for file in failed]
        return {"ok": {"failed": failed}}

    def _do_stored(self, source):
        request = ExportNotesRequest(source=source, omit_data=True)
        with self._host.caller() as caller:
            replies = list(caller.stream("ExportNotes", request, ExportNotesResponse))
        files = [
            {"path": f.path, "checksum": f.checksum, "write_time": f.write_time.ToJsonString()}
            for reply in replies
            for f in reply.files
        ]
        return {"ok": {"files": sorted(files, key=lambda file: file["path"])}}
