"""Making, listing and revoking tokens."""

import secrets
from dataclasses import replace
from itertools import islice

from notelith.core import limits
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import shown, source_name
from notelith.core.times import to_ms, to_timestamp
from notelith.engine import access
from notelith.engine.change import Change
from notelith.engine.pagination import Pager
from notelith.engine.view import View
from notelith.store.tables import Token
from notelith.v1 import access_service_pb2 as api

_LANE_CHARACTERS = 256


def _describe(token: Token) -> api.Token:
    return api.Token(
        name=token.name,
        role=api.Role.ValueType(token.role),
        sources=token.sources,
        lanes=token.lanes,
        create_time=to_timestamp(token.created),
        expire_time=to_timestamp(token.expires) if token.expires else None,
        revoke_time=to_timestamp(token.revoked) if token.revoked else None,
    )


def _checked(name: str) -> str:
    if not access.TOKEN_NAME.fullmatch(name):
        problem = "must be up to 64 ASCII letters, digits, `-`, `_` or `.`, starting with a letter"
        raise invalid("name", f"{shown(name)} {problem} or digit")
    return name


def create_token(change: Change, request: api.CreateTokenRequest) -> api.CreateTokenResponse:
    """Create an access token and return its secret, of which only a digest is stored."""
    asked = request.token
    name = _checked(asked.name)
    if asked.role not in access.ROLES:
        raise invalid("role", "must be read, write or admin")
    limits.check("filter_terms", len(asked.sources) + len(asked.lanes), "the token's scope")
    # An unset variable in a script must not widen a token, nor come to mean `main`.
    if not all(asked.sources):
        raise invalid("sources", "has an empty name")
    if not all(0 < len(lane) <= _LANE_CHARACTERS for lane in asked.lanes):
        raise invalid("lanes", f"must each have from 1 to {_LANE_CHARACTERS} characters")
    expires = to_ms(asked.expire_time) if asked.HasField("expire_time") else 0
    if asked.HasField("expire_time") and expires <= change.time:
        raise invalid("expire_time", "is in the past")
    if (old := change.snapshot.token(name)) and not old.revoked:
        message = f"the token {name} exists: revoke it first, or choose another name"
        raise NotelithError(Reason.TOKEN_EXISTS, message, name=name)
    secret = f"{access.SECRET_PREFIX}{name}_{secrets.token_hex(access.SECRET_BYTES)}"
    sources, lanes = sorted({*map(source_name, asked.sources)}), sorted({*asked.lanes})
    token = Token(
        name, access.digest(secret), asked.role, (*sources,), (*lanes,), change.time, expires
    )
    change.set_token(token)
    return api.CreateTokenResponse(token=_describe(token), secret=secret)


def list_tokens(view: View, request: api.ListTokensRequest) -> api.ListTokensResponse:
    """List a page of tokens, without their secrets."""
    pager = Pager(view, request)
    found = list(islice(view.snapshot.tokens(pager.start), pager.size + 1))
    return api.ListTokensResponse(
        tokens=map(_describe, found[: pager.size]),
        next_page_token=pager.token(found[-1].name.encode() if len(found) > pager.size else None),
        revision=view.revision,
    )


def revoke_token(change: Change, request: api.RevokeTokenRequest) -> api.RevokeTokenResponse:
    """Revoke a token by name. Revoking it again changes nothing."""
    if (
        request.name.startswith(access.SECRET_PREFIX)
        and len(request.name) > 2 * access.SECRET_BYTES
    ):
        raise invalid("name", "looks like a secret: give the token's name")
    token = change.snapshot.token(_checked(request.name))
    if token is None:
        raise NotelithError(Reason.TOKEN_NOT_FOUND, f"no token {request.name}", name=request.name)
    if not token.revoked:
        change.set_token(token := replace(token, revoked=change.time))
    return api.RevokeTokenResponse(token=_describe(token))


def get_caller(view: View, _: api.GetCallerRequest) -> api.GetCallerResponse:
    """Describe the token that makes this call, if one does."""
    token = view.snapshot.token(grant.name) if (grant := view.call.grant) else None
    return api.GetCallerResponse(token=_describe(token) if token else None)
