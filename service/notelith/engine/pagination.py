"""Page sizes and page tokens."""

import base64
import binascii
import hashlib
from collections.abc import Iterable
from typing import Any

from notelith.core import limits
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.engine.view import View

_SEAL_BYTES = 9


class Pager:
    """Reads a request's page size and page token, and makes the next token.

    A token is a position prefixed with a hash of that position, the store, the other arguments and
    the packs, so one from another query is rejected.
    """

    def __init__(
        self, view: View, request: Any, packs: Iterable[str] = (), field: str = "page_token"
    ) -> None:
        asked = getattr(request, "page_size", 0)
        if asked < 0:
            raise invalid("page_size", f"is {asked}, and must not be negative")
        self.size = min(asked or limits.DEFAULT_PAGE_SIZE, limits.ALL["page_size"])
        token: str = getattr(request, field)
        arguments = type(request)()
        arguments.CopyFrom(request)
        arguments.ClearField(field)
        if asked:
            arguments.page_size = 0
        scope = "\0".join([view.store.id, type(request).__name__, *packs, ""]).encode()
        # What tells this list from any other.
        self.query = scope + arguments.SerializeToString(deterministic=True)
        # Empty on the first page.
        self.start = self._position(token, field) if token else b""

    def _seal(self, position: bytes) -> bytes:
        digest = hashlib.blake2b(self.query, digest_size=_SEAL_BYTES)
        digest.update(position)
        return digest.digest()

    def _position(self, token: str, field: str) -> bytes:
        try:
            raw = base64.urlsafe_b64decode(token)
        except (binascii.Error, ValueError):
            raw = b""
        if raw[:_SEAL_BYTES] != self._seal(raw[_SEAL_BYTES:]):
            message = f"{field} belongs to another query, pack or store: start again without it"
            raise NotelithError(Reason.INVALID_PAGE_TOKEN, message, field=field)
        return raw[_SEAL_BYTES:]

    def token(self, position: bytes | None) -> str:
        """Encode a position as a page token. None, the end of the list, gives an empty token."""
        if position is None:
            return ""
        return base64.urlsafe_b64encode(self._seal(position) + position).decode()

    def numbers(self, count: int) -> list[int]:
        """Decode the start position that `number_token` encoded. Zeros on the first page."""
        return [int.from_bytes(self.start[8 * at : 8 * at + 8], "big") for at in range(count)]

    def number_token(self, *numbers: int) -> str:
        """Encode a position made of unsigned 64-bit numbers as a page token."""
        return self.token(b"".join(number.to_bytes(8, "big") for number in numbers))
