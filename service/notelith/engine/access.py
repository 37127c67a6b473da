"""Token authentication, and authorisation of RPCs.

Which notes a token sees inside a call is decided by its snapshot, which filters by the call's
grant.
"""

import hashlib
import hmac
import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

from notelith.core.calls import Call, Grant
from notelith.core.errors import NotelithError, Reason
from notelith.core.times import now_ms
from notelith.store.environment import Store
from notelith.store.tables import Token

# As in `Role`.
READ, WRITE, ADMIN = 1, 2, 3
ROLES = {READ: "read", WRITE: "write", ADMIN: "admin"}

TOKEN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
SECRET_PREFIX = "nlt_"
SECRET_BYTES = 24
_SECRET = re.compile(rf"{SECRET_PREFIX}({TOKEN_NAME.pattern})_[0-9a-f]{{{2 * SECRET_BYTES}}}")
_OWNER = Call()


class Reach(Enum):
    """How much of the store a token must cover to use an RPC."""

    NOTES = "any"
    SOURCE = "every lane"
    STORE = "every source and lane"


class Need(NamedTuple):
    """What a token must have to use an RPC."""

    role: int
    reach: Reach


def digest(secret: str) -> bytes:
    """Return the SHA-256 of a token's secret, which is stored in place of the secret."""
    return hashlib.sha256(secret.encode()).digest()


class _Tokens(NamedTuple):
    """What has been read of a store's tokens since its last commit."""

    commit: object
    any: bool
    by_name: dict[str, Token]


# Every call asks, and a snapshot of its own for that would cost as much as a small read's.
_tokens: WeakKeyDictionary[Store, _Tokens] = WeakKeyDictionary()


def _tokens_of(store: Store) -> _Tokens:
    commit, known = store.last_commit(), _tokens.get(store)
    if known is None or known.commit != commit:
        with store.read(_OWNER) as snapshot:
            known = _tokens[store] = _Tokens(commit, snapshot.has_tokens(), {})
    return known


def _token(store: Store, name: str) -> Token | None:
    known = _tokens_of(store).by_name
    if name not in known:
        with store.read(_OWNER) as snapshot:
            if token := snapshot.token(name):
                known[name] = token
    return known.get(name)


def is_closed(store: Store) -> bool:
    """Return whether the store has tokens, so that every caller but the owner needs one."""
    return _tokens_of(store).any


def authenticate(store: Store, secret: str | None) -> Grant | None:
    """Return the grant of a token's secret, or raise `UNAUTHENTICATED`.

    With no secret it returns None, provided that the store has no tokens.
    """
    if secret is None:
        if is_closed(store):
            message = (
                "this store needs a token: send the header `authorization: Bearer SECRET`, "
                "or give a command --token-file"
            )
            raise NotelithError(Reason.UNAUTHENTICATED, message)
        return None
    token = _token(store, named[1]) if (named := _SECRET.fullmatch(secret)) else None
    if token is None or not hmac.compare_digest(token.digest, digest(secret)):
        raise NotelithError(Reason.UNAUTHENTICATED, "the token is not one of this store's")
    if token.revoked:
        raise NotelithError(Reason.UNAUTHENTICATED, f"the token {token.name} has been revoked")
    if token.expires and token.expires <= now_ms():
        raise NotelithError(Reason.UNAUTHENTICATED, f"the token {token.name} has expired")
    return _grant_of(token)


@lru_cache(maxsize=1024)
def _grant_of(token: Token) -> Grant:
    return Grant(token.name, token.role, token.sources, token.lanes)


def authorise(grant: Grant | None, rpc: str, need: Need | None) -> None:
    """Raise `PERMISSION_DENIED` unless the grant meets `need`. No token meets a `need` of None."""
    if grant is None:
        return
    if need is None:
        raise NotelithError(Reason.PERMISSION_DENIED, f"no token may use {rpc}")
    role, reach = need
    if grant.role < role:
        message = f"{rpc} needs the role {ROLES[role]}, and {grant.name} has {ROLES[grant.role]}"
        raise NotelithError(Reason.PERMISSION_DENIED, message)
    if (grant.lanes and reach is not Reach.NOTES) or (grant.sources and reach is Reach.STORE):
        message = f"{rpc} needs a token for {reach.value}, and {grant.name} is limited"
        raise NotelithError(Reason.PERMISSION_DENIED, message)


def actor_of(grant: Grant | None, claimed: str) -> str:
    """Return the actor for history: the token's name, then the unverified name that is claimed."""
    return ":".join(filter(None, (grant and grant.name, claimed)))
