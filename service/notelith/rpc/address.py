"""Server addresses, defaults and request headers. Nothing here imports gRPC."""

import ipaddress
from collections.abc import Iterable
from typing import Final
from urllib.parse import unquote_to_bytes

from notelith.core import limits
from notelith.core.errors import NotelithError, Reason, invalid

DEFAULT_HOST = "127.0.0.1"
DEFAULT_LISTEN = f"{DEFAULT_HOST}:17461"
DEFAULT_HTTP = f"{DEFAULT_HOST}:17464"
DEFAULT_CALL_SECONDS = 600.0
# Longer than a failover or a restart of PostgreSQL usually takes.
DEFAULT_OFFLINE_SECONDS = 300.0
ACTOR_HEADER = "notelith-actor"
TOKEN_HEADER = "authorization"
# In that header, it gives up the rights of the private socket and shows no token.
STRANGER = "None"
CONSISTENCY_HEADER = "notelith-consistency"
REQUEST_ID_HEADER = "x-request-id"
TRACE_HEADERS = ("traceparent", "tracestate")
NEWEST: Final = None


def wanted_revision(consistency: str) -> int | None:
    """Parse the consistency header into the lowest acceptable revision, or `NEWEST`."""
    if consistency.isascii() and consistency.isdigit() and len(consistency) <= 20:
        return int(consistency)
    if consistency not in ("fastest", "newest"):
        raise invalid(CONSISTENCY_HEADER, "must be fastest, newest or a revision")
    return 0 if consistency == "fastest" else NEWEST


def unreached(wanted: int, latest: int) -> NotelithError:
    """The error for a consistency header that asks for a revision which the store lacks."""
    message = (
        f"the caller has seen revision {wanted}, and the latest is {latest}: "
        "this is another store, or it was restored from a backup"
    )
    return NotelithError(Reason.REVISION_OUT_OF_RANGE, message, revision=latest)


def decoded_actor(header: str) -> str:
    """Read the actor's header. Raises if history cannot record the name."""
    name = unquote_to_bytes(header)
    limits.check("actor_bytes", len(name), f"the length of the {ACTOR_HEADER} header")
    try:
        actor = name.decode()
    except UnicodeDecodeError:
        raise invalid(ACTOR_HEADER, "is not percent-encoded UTF-8") from None
    if min(name, default=0x20) < 0x20:
        raise invalid(ACTOR_HEADER, "holds a control character")
    return actor


def split(address: str) -> tuple[str, int]:
    """Read `HOST:PORT`, `[IPV6]:PORT` or `:PORT`, which is on loopback."""
    host, colon, port = address.rpartition(":")
    bracketed = host.startswith("[") and host.endswith("]")
    numeric = port.isascii() and port.isdigit() and len(port) <= 5 and int(port) <= 65535
    if not colon or not numeric or (not bracketed and ":" in host) or "/" in host:
        message = f"the address {address!r} is not HOST:PORT, such as {DEFAULT_LISTEN}"
        raise NotelithError(Reason.INVALID_ARGUMENT, message, field="address")
    return (host[1:-1] if bracketed else host) or DEFAULT_HOST, int(port)


def join(host: str, port: int) -> str:
    """Format `HOST:PORT`, with brackets around an IPv6 address."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def url(address: str, *, tls: bool) -> str:
    """Return the URL of an HTTP listener's root. No browser opens a wildcard address."""
    host, port = split(address)
    if host in ("0.0.0.0", "::"):
        address = join("localhost", port)
    return f"{'https' if tls else 'http'}://{address}/"


def is_loopback(host: str) -> bool:
    """Whether a host is a loopback address or `localhost`. It does no DNS lookup."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_exposure(addresses: Iterable[str], *, tls: bool, tokens: bool) -> None:
    """Refuse to listen beyond loopback unless the server has both TLS and tokens."""
    wanted = {"TLS (--tls-cert and --tls-key)": tls, "a token (notelith token create)": tokens}
    for address in addresses:
        if not (tls and tokens) and not is_loopback(split(address)[0]):
            missing = " and ".join(what for what, present in wanted.items() if not present)
            message = f"listening on {address}, beyond loopback, needs {missing}, or --insecure"
            raise NotelithError(Reason.INVALID_ARGUMENT, message, field="listen")


def is_local_peer(peer: str) -> bool:
    """Whether a peer, as gRPC names it, is on this machine."""
    return peer.startswith(("ipv4:127.", "unix:", "ipv6:%5B::1%5D:", "ipv6:[::1]:"))
