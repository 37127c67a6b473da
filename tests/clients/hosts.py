"""The servers that scenarios share."""

import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from notelith.rpc.client import RemoteCaller
from notelith.store.environment import Store
from notelith.v1.store_service_pb2 import GetStatusRequest, GetStatusResponse
from support.certificates import make_certificates
from support.servers import Server

# No double holds the revisions that follow this one.
FIRST_REVISION = 2**60


class Host:
    """A store with a server, which keeps its address when it is killed and started again."""

    def __init__(self, folder, kind):
        """`kind` is `plain`, `tls`, which needs a token too, or `mutual-tls`."""
        self.store = folder / "store"
        with closing(Store(self.store)) as store:
            late = {"revision": FIRST_REVISION, "oldest_revision": FIRST_REVISION}
            store.write(lambda txn: txn.set_state(txn.state._replace(**late)))
        self.names, self._options = {}, []
        if kind != "plain":
            files = make_certificates(folder / "certificates")
            self.names = {name: str(file) for name, file in files._asdict().items()}
            self.names["other_ca"] = str(make_certificates(folder / "other").ca)
            self._options = ["--tls-cert", files.server_cert, "--tls-key", files.server_key]
        if kind == "mutual-tls":
            self._options += ["--tls-client-ca", files.ca]
        if kind == "tls":
            self.names["token"] = self.command("token", "create", "ops", "--role", "admin")[
                "secret"
            ]
        self.server = Server(self.store, options=self._options)
        self.address = self.server.address

    def start(self):
        if self.server.process.poll() is not None:
            self.server = Server(self.store, self.address, options=self._options)

    def close(self):
        self.server.stop()

    def caller(self):
        """By the private socket, which needs neither TLS nor a token."""
        return closing(RemoteCaller(self.server.socket, "harness"))

    def revision(self):
        with self.caller() as caller:
            return caller.call("GetStatus", GetStatusRequest(), GetStatusResponse).revision

    def command(self, *arguments):
        """What the command line prints."""
        program = Path(sys.executable).with_name("notelith")
        command = [program, "--store", self.store, *arguments, "--json"]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
