"""One call in the Connect protocol: https://connectrpc.com/docs/protocol.

To a handler, an `Exchange` looks like a gRPC call's context. So HTTP has no rules of its own about
tokens, limits or errors. One form is ours: a streaming RPC that is sent plain JSON answers in JSON
Lines, since `curl` cannot frame a message.
"""

import asyncio
import base64
import binascii
import struct
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import parse_qsl

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.descriptor_pb2 import MethodOptions
from starlette.types import Receive, Scope, Send

from notelith.core import limits
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.server.http import messages

Answer: TypeAlias = Callable[[None, "Exchange"], Awaitable[bytes | None]]
Headers: TypeAlias = list[tuple[bytes, bytes]]

TIMEOUT_HEADER = "connect-timeout-ms"
# What to call in place of each RPC that needs a two-way stream.
STAND_INS = {"ImportNotes": "ImportBatch", "IngestStream": "Ingest", "ReadStream": "BatchGetNotes"}

# Flags, and the length of the message that follows.
_ENVELOPE = struct.Struct(">BI")
_END_OF_STREAM = 2
# A call that lasts longer is worth a task that watches for its caller to leave.
_WATCH_AFTER_SECONDS = 0.02
# Converting more than this would hold up the event loop's other calls.
_INLINE_JSON_BYTES = 32 << 10


class Form(NamedTuple):
    """How a request is encoded, and the content type of its reply."""

    is_json: bool
    has_envelopes: bool
    reply_type: bytes


_UNARY = {
    "application/json": Form(True, False, b"application/json"),
    "application/proto": Form(False, False, b"application/proto"),
}
_STREAMING = {
    "application/connect+json": Form(True, True, b"application/connect+json"),
    "application/connect+proto": Form(False, True, b"application/connect+proto"),
    "application/json": Form(True, False, b"application/jsonl"),
}


class Unsupported(Exception):
    """A request that is no call that this listener takes. Its `status` is HTTP's."""

    def __init__(self, status: int, message: str, headers: Iterable[tuple[bytes, bytes]] = ()):
        super().__init__(message)
        self.status, self.headers = status, [*headers]


async def respond(
    send: Send, status: int, headers: Headers, content_type: bytes, body: bytes
) -> None:
    """Send a whole response."""
    sizes = [(b"content-type", content_type), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers + sizes})
    await send({"type": "http.response.body", "body": body})


async def refuse(send: Send, headers: Headers, refusal: NotelithError) -> None:
    """Send an error as a unary call's response."""
    error = messages.error_of(refusal)
    if refusal.reason is Reason.UNAUTHENTICATED:
        headers = [*headers, (b"www-authenticate", b"Bearer")]
    status = messages.STATUSES[error["code"]]
    await respond(send, status, headers, b"application/json", messages.dumps(error))


class Exchange:
    """A request and its response. Making one raises `Unsupported` if its form is not Connect's."""

    def __init__(
        self,
        method: MethodDescriptor,
        headers: Mapping[str, str],
        reply_headers: Headers,
        asgi: tuple[Scope, Receive, Send],
    ) -> None:
        self._method, self._headers, self._reply_headers = method, headers, reply_headers
        self._scope, self._receive, self._send = asgi
        self._query: dict[str, str] | None = None
        self._form = self._find_form()
        self._deadline: float | None = None
        self._has_read = self._has_begun = False
        self._when_done: list[Callable[[object], None]] = []
        self._watcher: asyncio.Handle | asyncio.Task[None] | None = None
        self._stopper = asyncio.timeout(None)

    async def serve(self, answer: Answer) -> None:
        """Run a handler, and send its reply or its error."""
        try:
            await self._finish(await self._run(answer))
        except NotelithError as refusal:
            if self._has_begun or self._form.has_envelopes:
                await self._end({"error": messages.error_of(refusal)})
            else:
                await refuse(self._send, self._reply_headers, refusal)
        finally:
            for callback in self._when_done:
                callback(self)

    def peer(self) -> str:
        """The caller's address. Its prefix is none of gRPC's, so it never counts as local."""
        host, port = self._scope["client"] or ("", 0)
        return f"http:{host}:{port}"

    def invocation_metadata(self) -> Iterable[tuple[str, str]]:
        """The request's headers."""
        return self._headers.items()

    def time_remaining(self) -> float | None:
        """The seconds until the caller's deadline, if it has one."""
        return None if self._deadline is None else self._deadline - time.monotonic()

    def add_done_callback(self, callback: Callable[[object], None], /) -> None:
        """Have `callback` called once the response has been handed to the connection."""
        self._when_done.append(callback)

    async def read(self) -> bytes | None:
        """Return the serialised request, the first time."""
        if self._has_read:
            return None
        self._has_read = True
        data = await self._body() if self._query is None else _from_query(self._query)
        self._watcher = asyncio.get_running_loop().call_later(_WATCH_AFTER_SECONDS, self._watch)
        if self._form.has_envelopes:
            data = _unwrapped(data)
        return await self._converted(messages.from_json, self._method.input_type, data)

    async def write(self, message: bytes, /) -> None:
        """Send one reply of a stream."""
        data = await self._converted(messages.to_json, self._method.output_type, message)
        await self._send_part(self._framed(0, data), more=True)
        # Sending does not yield unless the connection is full.
        await asyncio.sleep(0)

    def _find_form(self) -> Form:
        method, verb = self._method, self._scope["method"]
        if method.client_streaming:
            message = f"{method.name} needs gRPC: over HTTP, call {STAND_INS[method.name]}"
            raise Unsupported(501, message)
        is_safe = method.GetOptions().idempotency_level == MethodOptions.NO_SIDE_EFFECTS
        verbs = ("GET", "POST") if is_safe and not method.server_streaming else ("POST",)
        if verb not in verbs:
            allow = (b"allow", ", ".join(verbs).encode())
            raise Unsupported(405, f"{method.name} takes {' or '.join(verbs)}", [allow])
        if verb == "GET":
            query = self._scope["query_string"].decode("latin-1")
            self._query = dict(parse_qsl(query, encoding="latin-1"))
            given = f"application/{self._query.get('encoding', 'json')}"
            compression = self._query.get("compression")
        else:
            given = self._headers.get("content-type", "").partition(";")[0].strip().lower()
            compression = self._headers.get("content-encoding")
        if compression not in (None, "identity"):
            raise Unsupported(501, "a request cannot be compressed: the only encoding is identity")
        forms = _STREAMING if method.server_streaming else _UNARY
        if given not in forms:
            message = f"{method.name} takes the content type {' or '.join(forms)}"
            raise Unsupported(415, message, [(b"accept-post", ", ".join(forms).encode())])
        return forms[given]

    async def _run(self, answer: Answer) -> bytes | None:
        try:
            async with self._stopper:
                if (timeout := self._headers.get(TIMEOUT_HEADER)) is not None:
                    if not (timeout.isascii() and timeout.isdigit() and len(timeout) <= 10):
                        raise invalid(TIMEOUT_HEADER, "must be up to 10 digits")
                    self._deadline = time.monotonic() + int(timeout) / 1000
                    self._stop_after(int(timeout) / 1000)
                return await answer(None, self)
        except TimeoutError:
            # Or the caller has left, and then nobody reads this.
            raise NotelithError(Reason.DEADLINE_EXCEEDED, "the deadline passed") from None
        finally:
            if self._watcher:
                self._watcher.cancel()

    def _stop_after(self, seconds: float) -> None:
        if not self._stopper.expired():
            self._stopper.reschedule(asyncio.get_running_loop().time() + seconds)

    def _watch(self) -> None:
        async def stop_on_leaving() -> None:
            while (await self._receive())["type"] != "http.disconnect":
                pass
            self._stop_after(0)

        self._watcher = asyncio.create_task(stop_on_leaving())

    async def _body(self) -> bytes:
        declared, parts, size = int(self._headers.get("content-length", 0)), [], 0
        framing = _ENVELOPE.size * self._form.has_envelopes
        while True:
            limits.check("message_bytes", max(declared, size) - framing, "the request's size")
            event = await self._receive()
            if event["type"] == "http.disconnect":
                raise invalid("request", "was cut off")
            parts.append(event["body"])
            size += len(parts[-1])
            if not event["more_body"] and size - framing <= limits.ALL["message_bytes"]:
                return b"".join(parts)

    async def _converted(
        self, convert: Callable[[Any, bytes], bytes], kind: object, data: bytes
    ) -> bytes:
        if not self._form.is_json:
            return data
        if len(data) <= _INLINE_JSON_BYTES:
            return convert(kind, data)
        return await asyncio.to_thread(convert, kind, data)

    async def _finish(self, reply: bytes | None) -> None:
        if reply is None:
            return await self._end({})
        body = await self._converted(messages.to_json, self._method.output_type, reply)
        return await respond(self._send, 200, self._reply_headers, self._form.reply_type, body)

    async def _end(self, outcome: dict[str, Any]) -> None:
        has_last = self._form.has_envelopes or outcome
        last = self._framed(_END_OF_STREAM, messages.dumps(outcome)) if has_last else b""
        await self._send_part(last, more=False)

    def _framed(self, flags: int, data: bytes) -> bytes:
        return _ENVELOPE.pack(flags, len(data)) + data if self._form.has_envelopes else data + b"\n"

    async def _send_part(self, data: bytes, *, more: bool) -> None:
        if not self._has_begun:
            self._has_begun = True
            # The second keeps nginx from holding a Watch's changes back.
            own = [(b"content-type", self._form.reply_type), (b"x-accel-buffering", b"no")]
            headers = self._reply_headers + own
            await self._send({"type": "http.response.start", "status": 200, "headers": headers})
        await self._send({"type": "http.response.body", "body": data, "more_body": more})


def _from_query(query: Mapping[str, str]) -> bytes:
    message = query.get("message", "").encode("latin-1")
    if query.get("base64") != "1":
        return message
    try:
        return base64.urlsafe_b64decode(message + b"==")
    except binascii.Error:
        raise invalid("message", "is not base64") from None


def _unwrapped(data: bytes) -> bytes:
    size = len(data) - _ENVELOPE.size
    if size < 0 or _ENVELOPE.unpack_from(data) != (0, size):
        problem = "must be one uncompressed message, after a zero byte and its length in four"
        raise invalid("request", problem)
    return data[_ENVELOPE.size :]
