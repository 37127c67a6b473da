"""A certificate authority for one test, with certificates for a server and a client."""

from pathlib import Path
from typing import NamedTuple

import trustme
from cryptography.hazmat.primitives import serialization


class Certificates(NamedTuple):
    ca: Path
    server_cert: Path
    server_key: Path
    client_cert: Path
    client_key: Path


def make_certificates(folder):
    """The server's is for `localhost` and `127.0.0.1`."""
    folder.mkdir(parents=True, exist_ok=True)
    files = Certificates(*(folder / f"{name}.pem" for name in Certificates._fields))
    authority = trustme.CA()
    authority.cert_pem.write_to_path(files.ca)
    for names, cert, key in [
        (["localhost", "127.0.0.1"], files.server_cert, files.server_key),
        (["client.test"], files.client_cert, files.client_key),
    ]:
        issued = authority.issue_cert(*names)
        issued.cert_chain_pems[0].write_to_path(cert)
        key.write_bytes(_as_pkcs8(issued.private_key_pem.bytes()))
    return files


def _as_pkcs8(pem):
    """Java reads no other form."""
    key = serialization.load_pem_private_key(pem, None)
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
