"""The settings of uvicorn that the API's HTTP listener and the MCP server share."""

import ssl
from collections.abc import Awaitable, Callable

import uvicorn
from starlette.types import Receive, Scope, Send

from notelith.core import limits
from notelith.rpc.tls import Tls

_GRACE_SECONDS = 30
# Longer than the minute for which proxies usually keep a connection, so that they close first.
_IDLE_SECONDS = 75


def config(
    app: Callable[[Scope, Receive, Send], Awaitable[None]], tls: Tls | None
) -> uvicorn.Config:
    """Configure uvicorn to serve an ASGI app, trust no proxy's headers, and log no request."""
    files = tls or Tls()
    return uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        # Unlike the faster parsers, it bounds the size of a request's headers.
        http="h11",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        limit_concurrency=limits.ALL["connections"],
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=_GRACE_SECONDS,
        ssl_certfile=files.certificate,
        ssl_keyfile=files.key,
        ssl_ca_certs=str(files.authority) if files.authority else None,
        ssl_cert_reqs=ssl.CERT_REQUIRED if files.authority else ssl.CERT_NONE,
    )
