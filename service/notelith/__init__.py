"""Notelith. `open` is this package's public surface, and its modules are private."""

# Every command runs this file, so it imports nothing, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from os import PathLike

    from notelith_client import Client


def open(
    path: "str | PathLike[str]",
    *,
    source: str = "",
    actor: str = "",
    token: str | None = None,
    timeout: float | None = None,
) -> "Client":
    """Open the store in a folder, creating it if need be, as a client that needs no server.

    `source` fills each request's empty `source`, and `actor` is the name that history records.
    The client is the store's owner, unless a `token` limits it. `timeout` is in seconds, for each
    call that is not a stream. Failures are those of `notelith_client.errors`.
    """
    from importlib import import_module

    # By name: every module depends on this one, so a plain import would join them in one circle.
    inprocess = import_module("notelith.inprocess")
    options = {"source": source, "actor": actor, "token": token, "timeout": timeout}
    client: Client = inprocess.open_client(path, options)
    return client
