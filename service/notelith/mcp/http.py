"""The MCP transport over streamable HTTP. It is stateless: each request carries its own token."""

import logging
import signal
from collections.abc import Callable, Sequence
from contextlib import closing

import uvicorn
import uvloop
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from notelith.core import limits
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.engine.caller import Caller
from notelith.mcp.server import Context, Workers, build
from notelith.rpc import address, http_server, ports
from notelith.rpc.tls import Tls
from notelith.v1.store_service_pb2 import GetStatusRequest, GetStatusResponse

log = logging.getLogger(__name__)

PATH = "/mcp"

_CALLER = "notelith.caller"
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")


def serve_http(
    caller: Caller,
    project: str,
    listen: str,
    on_ready: Callable[[str], None],
    *,
    tls: Tls | None,
    insecure: bool,
) -> None:
    """Serve MCP until SIGTERM or SIGINT. Requests get their token's rights, never `caller`'s."""
    if tls and not tls.read().certificate:
        raise invalid("tls", "needs the server's certificate and its key")
    with ports.claim(listen, dual_stack=False) as port, closing(Workers(caller)) as workers:
        addresses, needs_token = port.addresses, _needs_token(caller)
        if not insecure:
            address.check_exposure(addresses, tls=bool(tls), tokens=needs_token)
        sessions = StreamableHTTPSessionManager(
            build(workers, project, _caller_of),
            json_response=True,
            stateless=True,
            max_request_body_size=limits.ALL["message_bytes"],
        )
        gate = _Gate(caller, workers, sessions, addresses)
        server = uvicorn.Server(http_server.config(gate, tls))

        async def run() -> None:
            async with sessions.run():
                sockets = port.listen()
                on_ready(f"{'https' if tls else 'http'}://{addresses[0]}{PATH}")
                await server.serve(sockets)

        # Uvicorn raises a signal again once it has stopped, which must not end the process.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        uvloop.run(run())


def _needs_token(caller: Caller) -> bool:
    try:
        _admit(caller, None)
    except NotelithError as error:
        if error.reason is not Reason.UNAUTHENTICATED:
            raise
        return True
    return False


def _admit(caller: Caller, token: str | None) -> Caller:
    """Authenticate a token with an RPC that every role may call, and return a caller for it."""
    holder = caller.on_behalf_of(token)
    holder.call("GetStatus", GetStatusRequest(), GetStatusResponse)
    return holder


def _caller_of(context: Context) -> Caller:
    assert isinstance(context.request, Request)
    holder: Caller = context.request.scope[_CALLER]
    return holder


class _Gate:
    """An ASGI app that checks a request's host, origin and token before its body is read."""

    def __init__(
        self,
        caller: Caller,
        workers: Workers,
        sessions: StreamableHTTPSessionManager,
        addresses: Sequence[str],
    ) -> None:
        self._caller, self._workers, self._sessions = caller, workers, sessions
        is_local = all(address.is_loopback(address.split(each)[0]) for each in addresses)
        # Against DNS rebinding: a page can point its name here, but still sends it as the Host.
        names = {*_LOOPBACK_HOSTS, *(each.rpartition(":")[0] for each in addresses)}
        hosts = [f"{name}{port}" for name in names for port in ("", ":*")] if is_local else []
        origins = [f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts]
        self._guard = TransportSecurityMiddleware(
            TransportSecuritySettings(
                allowed_hosts=hosts, allowed_origins=origins, validate_host=is_local
            )
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        refusal = await self._guard.validate_request(request) or await self._identify(request)
        if not refusal and scope["path"].rstrip("/") != PATH:
            refusal = Response(f"MCP is at {PATH}", 404)
        await (refusal or self._sessions.handle_request)(scope, receive, send)

    async def _identify(self, request: Request) -> Response | None:
        try:
            token = _bearer(request.headers.getlist(address.TOKEN_HEADER))
            request.scope[_CALLER] = await self._workers.run(_admit, self._caller, token)
        except NotelithError as error:
            if error.reason is Reason.UNAUTHENTICATED:
                body = {"error": error.reason.name, "message": error.message}
                return JSONResponse(body, 401, {"WWW-Authenticate": "Bearer"})
            # The cause may name a path or an address, which is for the log and not for strangers.
            log.warning("cannot check a request's token: %s", error.message)
            body = {"error": Reason.UNAVAILABLE.name, "message": "the store cannot be reached"}
            return JSONResponse(body, 503)
        return None


def _bearer(headers: list[str]) -> str | None:
    if not headers:
        return None
    scheme, _, token = headers[0].partition(" ")
    if headers[1:] or scheme.lower() != "bearer" or not token.strip():
        message = f"there must be one {address.TOKEN_HEADER} header, as `Bearer SECRET`"
        raise NotelithError(Reason.UNAUTHENTICATED, message)
    return token.strip()
