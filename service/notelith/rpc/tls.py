"""Loading and checking TLS certificates and keys. Nothing here imports gRPC."""

from pathlib import Path
from typing import NamedTuple

from notelith.core.errors import NotelithError, invalid


class Pem(NamedTuple):
    """The contents of the files of a `Tls`."""

    certificate: bytes | None
    key: bytes | None
    authority: bytes | None


class Tls(NamedTuple):
    """The paths of the PEM files for one end of a connection."""

    # This end's certificate, followed by its chain, and its key.
    certificate: Path | None = None
    key: Path | None = None
    # Whom the other end's certificate must come from. With none, a client trusts the usual
    # authorities, and a server asks for no certificate.
    authority: Path | None = None

    def read(self) -> Pem:
        """Read and validate the files, as gRPC reports a bad one only as a failed connection."""
        import ssl

        if bool(self.certificate) != bool(self.key):
            raise invalid("tls", "needs both a certificate and its key")
        pem = Pem(*(_read(path) if path else None for path in self))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        for path in filter(None, (self.certificate, self.authority)):
            try:
                context.load_verify_locations(path)
            except ssl.SSLError:
                raise _unusable(path, "it is not a certificate in PEM form") from None
        if self.certificate and self.key:
            try:
                context.load_cert_chain(self.certificate, self.key, password=b"")
            except ssl.SSLError:
                problem = f"it is not the key of {self.certificate}, in PEM form and unencrypted"
                raise _unusable(self.key, problem) from None
        return pem


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise _unusable(path, str(error.strerror).lower()) from None


def _unusable(path: Path, problem: str) -> NotelithError:
    return invalid("tls", f"cannot use {path}: {problem}")
