"""`notelith.open`: the Python SDK's client, on a channel that runs each RPC in this process."""

import os
from pathlib import Path
from typing import cast

import grpc

from notelith.core.errors import NotelithError
from notelith.inprocess.channel import Channel, Failure
from notelith.inprocess.stores import Lease
from notelith.rpc.address import decoded_actor
from notelith_client import Client
from notelith_client._options import FilePath, Options, Settings
from notelith_client.errors import from_rpc_error


def open_client(path: FilePath, options: Options) -> Client:
    """Make a client of the store in a folder. A bad argument is refused before any is created."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"`path` names the store's folder, and cannot be {path!r}")
    if not os.fspath(path):
        raise ValueError("`path` is empty: name the store's folder")
    for name, value in (("source", options["source"]), ("actor", options["actor"])):
        if not isinstance(value, str):
            raise TypeError(f"`{name}` is text, and cannot be {value!r}")
    if not isinstance(options["timeout"], int | float | None):
        raise TypeError(f"`timeout` is a number of seconds, and cannot be {options['timeout']!r}")
    if (token := options["token"]) is not None and not token.strip():
        raise ValueError("`token` is empty: leave it out to be the store's owner")
    # `NOTELITH_TOKEN` is for a server.
    options["token"] = token or ""
    headers = Settings(None, options, in_process=True).headers
    try:
        decoded_actor(headers.get("notelith-actor", ""))
        # Resolved now, since a notebook may change its working folder.
        lease = Lease(Path(path).expanduser().resolve())
    except NotelithError as refusal:
        raise from_rpc_error(Failure(refusal)) from None
    return Client(None, options, _channel=cast(grpc.Channel, Channel(lease)))
