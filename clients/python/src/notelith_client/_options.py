"""What `connect` takes, checked before any connection is made."""

import ipaddress
import os
import re
import ssl
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypedDict
from urllib.parse import quote

import grpc

DEFAULT_ADDRESS = "127.0.0.1:17461"

Addresses = str | Sequence[str] | None
FilePath = str | os.PathLike[str]

_HOST_AND_PORT = re.compile(r"(\[[^\]\s]+\]|[^:/\s]*):([0-9]{1,5})")


class Options(TypedDict, total=False):
    source: str
    """Fills each request's empty `source`. Empty means `main`."""
    actor: str
    """The name that history records."""
    token: str | None
    """None means `NOTELITH_TOKEN`."""
    allow_cleartext_token: bool
    """Send the token beyond loopback even without TLS."""
    tls: bool
    """Each of the three files turns it on too."""
    ca_file: FilePath | None
    cert_file: FilePath | None
    key_file: FilePath | None
    timeout: float | None
    """Seconds for a call that is not a stream, retries included. The default is 60."""
    retry_for: float
    """Seconds for which failures in a row are retried. The default is 30."""
    consistency: Literal["fastest", "newest"] | None
    """None reads this client's own writes, on any node."""
    gather_reads: bool
    """False makes each small read a call of its own, for a proxy or tracer that must see it."""


class Settings:
    def __init__(self, address: Addresses, options: Options, *, in_process: bool = False) -> None:
        # A misspelt `token` or `tls` must not pass in silence.
        if unknown := sorted(options.keys() - Options.__annotations__.keys()):
            raise TypeError(f"connect() has no option {unknown[0]!r}")
        address = address or os.environ.get("NOTELITH_SERVER") or DEFAULT_ADDRESS
        self.addresses = [] if in_process else _addresses(address)
        self.source = options.get("source", "")
        self.timeout = options.get("timeout", 60.0)
        self.retry_for = options.get("retry_for", 30.0)
        self.gather_reads = options.get("gather_reads", True) and not in_process
        self.consistency = options.get("consistency")
        if self.consistency not in (None, "fastest", "newest"):
            raise ValueError(f"consistency is {self.consistency!r}, not 'fastest' or 'newest'")
        self.credentials = _credentials(options)
        self.headers: dict[str, str] = {}
        if actor := options.get("actor"):
            self.headers["notelith-actor"] = quote(actor, safe="")
        if token := _token(options):
            self.headers["authorization"] = f"Bearer {token}"
            exposed = [address for address in self.addresses if not is_local(address)]
            if exposed and not self.credentials and not options.get("allow_cleartext_token"):
                raise ValueError(
                    f"the token would go to {exposed[0]} in the clear: "
                    "pass tls=True, or allow_cleartext_token=True"
                )


def is_local(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost" or address.startswith("unix:")


def _addresses(given: str | Sequence[str]) -> list[str]:
    texts = [given] if isinstance(given, str) else given
    return [_address(part.strip()) for text in texts for part in text.split(",")]


def _address(address: str) -> str:
    if address.startswith("unix:"):
        return address
    parts = _HOST_AND_PORT.fullmatch(address)
    if not parts or not 0 < int(parts[2]) < 1 << 16:
        raise ValueError(f"the address {address!r} is not HOST:PORT, such as {DEFAULT_ADDRESS}")
    return address if parts[1] else f"127.0.0.1{address}"


def _token(options: Options) -> str:
    token = options.get("token")
    token = (os.environ.get("NOTELITH_TOKEN", "") if token is None else token).strip()
    if not (token.isascii() and token.isprintable()):
        raise ValueError("the token has characters that no token has")
    return token


def _credentials(options: Options) -> grpc.ChannelCredentials | None:
    ca, cert, key = options.get("ca_file"), options.get("cert_file"), options.get("key_file")
    if bool(cert) != bool(key):
        raise ValueError("cert_file and key_file go together")
    if not (ca or cert or options.get("tls")):
        return None
    texts = [Path(file).read_bytes() if file else None for file in (ca, key, cert)]
    # gRPC would only log a bad file, and then report an unavailable server at each call.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if ca:
            context.load_verify_locations(ca)
    except ssl.SSLError:
        raise ValueError(f"{ca} holds no PEM certificate") from None
    try:
        if cert:
            context.load_cert_chain(cert, key, password="")
    except ssl.SSLError:
        raise ValueError(f"{cert} and {key} are not a PEM certificate and its plain key") from None
    return grpc.ssl_channel_credentials(*texts)
