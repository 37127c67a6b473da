"""`notelith mcp` in a process of its own, behind the SDK's client, for code that is not async."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import asynccontextmanager, contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from support.servers import PATIENCE_SECONDS

COMMAND = [sys.executable, "-m", "notelith.cli", "mcp"]


class Agent:
    """The tools as methods, which return the reply's text and fail on an error."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def __getattr__(self, tool):
        def call(**arguments):
            text, is_error = self.call(tool, arguments)
            assert not is_error, text
            return text

        return call

    def call(self, tool, arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        (content,) = result.content
        return content.text, result.is_error

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def json(self, tool, /, **arguments):
        return json.loads(getattr(self, tool)(output_format="json", **arguments))

    def refusal(self, tool, /, **arguments):
        text, is_error = self.call(tool, arguments)
        assert is_error, text
        return text


@contextmanager
def connected(transport, mode="auto"):
    client = Client(transport, mode=mode, read_timeout_seconds=PATIENCE_SECONDS)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client)


def over_stdio(*options, mode="auto"):
    program, *arguments = *COMMAND, *map(str, options)
    server = StdioServerParameters(command=program, args=arguments, env=clean_environment())
    return connected(stdio_client(server, sys.__stderr__), mode)


def over_http(url, token=None, *, mode="auto", verify=True):
    @asynccontextmanager
    async def transport():
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        options = {"verify": verify, "trust_env": False, "timeout": PATIENCE_SECONDS}
        async with (
            httpx2.AsyncClient(headers=headers, **options) as http,
            streamable_http_client(url, http_client=http) as streams,
        ):
            yield streams

    return connected(transport(), mode)


def clean_environment():
    """A fixture that outlives one test starts before the user's settings are hidden."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("NOTELITH_")}
    return kept | {"XDG_CONFIG_HOME": os.devnull}


class Listener:
    """`url` is empty if it did not start. `log` and `status` are set once it has stopped."""

    def __init__(self, *options, listen="127.0.0.1:0", env=None):
        self._stderr = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._process = subprocess.Popen(
            [*COMMAND, "--listen", listen, *map(str, options)],
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            text=True,
            env=clean_environment() | (env or {}),
        )
        with self._process.stdout as stdout:
            self.url = stdout.readline().strip().rpartition(" ")[2]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.url:
            self._process.terminate()
        try:
            self.status = self._process.wait(PATIENCE_SECONDS)
        finally:
            self._process.kill()
            with self._stderr as stderr:
                stderr.seek(0)
                self.log = stderr.read()
