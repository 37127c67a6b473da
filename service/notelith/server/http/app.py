"""The HTTP listener's routes: an RPC, the OpenAPI description, or a file of the explorer."""

from collections.abc import Mapping
from functools import cached_property
from string import punctuation
from urllib.parse import quote

from starlette.types import Receive, Scope, Send

from notelith.core.errors import NotelithError, Reason
from notelith.core.names import shown
from notelith.rpc import address, descriptors
from notelith.server import tracing
from notelith.server.http import connect, explorer, messages, openapi
from notelith.server.http.connect import Answer, Exchange, Headers, Unsupported
from notelith.server.http.origins import Allowed

OPENAPI_PATH = "/openapi.json"

_REQUEST_ID = address.REQUEST_ID_HEADER.encode()
_API_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
_PREFLIGHT_SECONDS = 7200


class App:
    """An ASGI app. `answers` has the handler of each RPC, by name."""

    def __init__(self, answers: Mapping[str, Answer], allowed: Allowed) -> None:
        self._answers, self._allowed = answers, allowed
        self._methods = {
            f"/{service.full_name}/{method.name}": method
            for service in descriptors.services()
            for method in service.methods
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer one request."""
        headers: dict[str, str] = {}
        for raw_name, raw_value in scope["headers"]:
            name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
            if name == address.ACTOR_HEADER:
                # Percent-encoded, as gRPC carries it, since Latin-1 would garble raw UTF-8.
                value = quote(raw_value, safe=f"{punctuation} ")
            headers[name] = f"{headers[name]},{value}" if name in headers else value
        request_id = headers[address.REQUEST_ID_HEADER] = tracing.request_id(headers)
        reply_headers = [*_API_HEADERS, (_REQUEST_ID, request_id.encode())]
        try:
            self._allowed.check(headers, scope["server"][0])
            if origin := headers.get("origin"):
                reply_headers += _sharing_with(origin, scope["method"], headers)
            await self._route(headers, reply_headers, (scope, receive, send))
        except NotelithError as refusal:
            await connect.refuse(send, reply_headers, refusal)
        except Unsupported as fault:
            body = messages.dumps({"code": "unimplemented", "message": str(fault)})
            reply_headers += fault.headers
            await connect.respond(send, fault.status, reply_headers, b"application/json", body)

    async def _route(
        self, headers: Mapping[str, str], reply_headers: Headers, asgi: tuple[Scope, Receive, Send]
    ) -> None:
        scope, _, send = asgi
        path, verb = scope["path"], scope["method"]
        if verb == "OPTIONS":
            await connect.respond(send, 200, reply_headers, b"text/plain", b"")
        elif method := self._methods.get(path):
            # A foreign page's image or link has no `Origin`, but a browser says whose it is.
            is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
            if is_foreign and "origin" not in headers:
                raise NotelithError(Reason.PERMISSION_DENIED, "another site's page may not call")
            await Exchange(method, headers, reply_headers, asgi).serve(self._answers[method.name])
        elif verb in ("GET", "HEAD") and path == OPENAPI_PATH:
            await connect.respond(send, 200, reply_headers, b"application/json", self._openapi)
        elif verb in ("GET", "HEAD") and (file := explorer.find(path)):
            await file(*asgi)
        else:
            raise Unsupported(404, f"there is no RPC at {shown(path)}: {OPENAPI_PATH} lists them")

    @cached_property
    def _openapi(self) -> bytes:
        return messages.dumps(openapi.describe(self._methods))


def _sharing_with(origin: str, verb: str, headers: Mapping[str, str]) -> Headers:
    """The CORS headers for a page that has been allowed."""
    shared = {"allow-origin": origin, "expose-headers": address.REQUEST_ID_HEADER}
    if verb == "OPTIONS":
        shared |= {
            "allow-methods": "GET, POST",
            "allow-headers": headers.get("access-control-request-headers", ""),
            "max-age": str(_PREFLIGHT_SECONDS),
        }
    named = [(f"access-control-{name}", value) for name, value in shared.items()]
    return [(n.encode(), v.encode("latin-1")) for n, v in [*named, ("vary", "Origin")]]
