import json
import subprocess
import sys

from support.mcp_clients import clean_environment

# A read that lasts until its call's time is ended.
_ENDLESS_READ = """
import sys, time
from notelith.cli.main import main
from notelith.services.note import reads

def get_note(view, request):
    print("begun", file=sys.stderr, flush=True)
    while True:
        view.call.check_deadline()
        time.sleep(0.01)

reads.get_note = get_note
sys.exit(main())
"""


def test_a_running_tool_delays_no_ping_or_cancellation(tmp_path):
    line = [sys.executable, "-c", _ENDLESS_READ, "mcp", "--store", tmp_path / "store"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(line, text=True, env=clean_environment(), **pipes) as server:

        def send(method, params, **id):
            message = {"jsonrpc": "2.0", "method": method, "params": params, **id}
            print(json.dumps(message), file=server.stdin, flush=True)

        def receive():
            return json.loads(server.stdout.readline())

        try:
            client = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
            send("initialize", {"protocolVersion": "2025-06-18", **client}, id=1)
            assert receive()["id"] == 1
            send("notifications/initialized", {})
            send("tools/call", {"name": "read_note", "arguments": {"identifier": "a"}}, id=2)
            assert "begun\n" in server.stderr
            send("ping", {}, id=3)
            assert receive() == {"jsonrpc": "2.0", "id": 3, "result": {}}
            send("notifications/cancelled", {"requestId": 2})
            # Tools take turns, so this one is answered only if the first has stopped.
            send("tools/call", {"name": "list_memory_projects", "arguments": {}}, id=4)
            while (reply := receive())["id"] == 2:
                assert "result" not in reply
            assert (reply["id"], reply["result"]["isError"]) == (4, False)
        finally:
            server.kill()
