"""Running the `console` blocks of a page, as a reader would in a new checkout.

Each `$ ` line is a command, which a backslash continues. The lines after it are what it prints,
standard error first, with `…` for any text. A command that ends in `&` starts a server, and the
next waits for its first line.
"""

import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from support.servers import PATIENCE_SECONDS

_STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
_SHELL_SIGNS = set("|<>;&")
_PORTS = ("17461", "17462", "17463", "17464")


class Transcript(ExitStack):
    def __init__(self, notelith, checkout):
        super().__init__()
        self._notelith = notelith
        self._ports = {port: str(self._free_port()) for port in _PORTS}
        shutil.copytree(checkout / "examples", "examples")
        notelith.setenv("NOTELITH_STORE", ".notelith")
        notelith.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        notelith.setenv("no_proxy", "*")

    def _free_port(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            return probe.getsockname()[1]

    def follow(self, page):
        blocks = "".join(re.findall(r"```console\n(.*?)```", page.read_text("utf-8"), re.S))
        blocks = re.sub("|".join(_PORTS), lambda port: self._ports[port[0]], blocks)
        steps = _STEP.findall(blocks)
        assert steps, "a page opens with an example"
        for command, shown in steps:
            printed = self._run(command.replace("\\\n", "").removeprefix(".venv/bin/"))
            pattern = ".*".join(map(re.escape, shown.split("…")))
            assert re.fullmatch(pattern, printed, re.S), f"$ {command}\n{printed}"

    def _run(self, command):
        if command.endswith("&"):
            return self._start(command.removesuffix("&"))
        lexer = shlex.shlex(command, punctuation_chars=True)
        is_plain = "$" not in command and not any(set(word) <= _SHELL_SIGNS for word in lexer)
        if command.startswith("notelith ") and is_plain:
            result = self._notelith(command.removeprefix("notelith "), status=None)
            return result.err + result.out
        done = subprocess.run(
            ["bash", "-c", command],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        printed = done.stderr + done.stdout
        return printed and printed.removesuffix("\n") + "\n"

    def _start(self, command):
        # Another test's server may have the usual port.
        if "--listen" not in command and " serve" in command:
            command += f" --listen 127.0.0.1:{self._ports['17461']}"
        command = re.sub(r"--http(?= +--| *$)", f"--http 127.0.0.1:{self._ports['17464']}", command)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        server = subprocess.Popen(shlex.split(command), text=True, **pipes)
        self.enter_context(server)
        self.callback(server.send_signal, signal.SIGTERM)
        return server.stdout.readline()
