"""The Python client of Notelith. Start with `connect`."""

from notelith_client import errors
from notelith_client._client import DEFAULT_ADDRESS, Client, connect
from notelith_client._watch import Watch
from notelith_client.errors import NotelithError

__all__ = ["DEFAULT_ADDRESS", "Client", "NotelithError", "Watch", "connect", "errors"]
