"""The hosts and origins that an HTTP request may name.

A browser lets any page send requests to loopback, and a page can even point its own name there.
Its request then still has that name as `Host`, or the page's as `Origin`, which is how we know it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import shown
from notelith.rpc import address

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Allowed(NamedTuple):
    """The names besides its own under which a listener answers, and the pages that may call it."""

    hosts: Sequence[str] = ()
    origins: Sequence[str] = ()

    def listening_on(self, listen: str | None) -> Self:
        """Add the host that the listener was told to bind."""
        own = [address.split(listen)[0].lower()] if listen else []
        return self._replace(hosts=[*self.hosts, *own])

    def check(self, headers: Mapping[str, str], local_address: str) -> None:
        """Refuse a request for a foreign host or from a foreign page."""
        authority = headers.get("host", "").lower()
        host = _host_of(authority)
        if host != local_address and host not in _LOOPBACK and host not in self.hosts:
            raise _refusal(f"the host {shown(host)} is not this server's", "--allow-host")
        origin = headers.get("origin")
        # A proxy may have ended the TLS, so the page's own scheme can differ from ours.
        if origin and origin not in self.origins and origin.partition("://")[2] != authority:
            raise _refusal(f"pages of {shown(origin)} may not call this server", "--allow-origin")


def host_name(value: str) -> str:
    """Check a value of `--allow-host`, and return it as requests are compared with it."""
    host = _host_of(value.lower())
    if not host or not host.isascii() or any(mark in value for mark in "/*@ "):
        raise invalid("allow_host", f"{shown(value)} is not a host's name, such as notes.example")
    return host


def origin_name(value: str) -> str:
    """Check a value of `--allow-origin`, and return it as a browser would send it."""
    try:
        url = urlsplit(value.lower())
        port = url.port
    except ValueError:
        url, port = urlsplit(""), None
    if not (url.scheme and url.hostname) or url.path.strip("/") or "*" in value:
        problem = f"{shown(value)} is not an origin, such as https://app.example"
        raise invalid("allow_origin", problem)
    usual = port is not None and port == _DEFAULT_PORTS.get(url.scheme)
    return f"{url.scheme}://{url.netloc.rpartition(':')[0] if usual else url.netloc}"


def _host_of(authority: str) -> str:
    if authority.startswith("["):
        return authority[1:].partition("]")[0]
    return authority.partition(":")[0]


def _refusal(problem: str, flag: str) -> NotelithError:
    return NotelithError(Reason.PERMISSION_DENIED, f"{problem}: {flag} would allow it")
