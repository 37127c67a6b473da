"""The one way to a language model: any endpoint that speaks OpenAI's chat completions.

Only the environment of the process that has the store open chooses it, never a caller.
"""

import json
import os
import time
import urllib.request
from http import HTTPStatus
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlsplit

from notelith.core.errors import NotelithError, Reason

URL, MODEL, KEY, TIMEOUT = (f"NOTELITH_LLM_{n}" for n in ("URL", "MODEL", "KEY", "TIMEOUT"))

_DEFAULT_SECONDS = 60.0
_TRIES = 3
_FIRST_PAUSE_SECONDS = 0.5
_REPLY_BYTES = 4 << 20
_REPLY_TOKENS = 2_000


class Nonsense(NotelithError):
    """The endpoint answered, but not with what was asked for."""

    def __init__(self, problem: str) -> None:
        super().__init__(Reason.MODEL_UNAVAILABLE, f"the model's answer {problem}")


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would take the key and the notes to a host that nobody chose."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class Gateway(NamedTuple):
    url: str
    model: str
    key: str
    seconds: float

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def ask(self, instructions: str, text: str, schema: dict[str, Any]) -> dict[str, Any]:
        """The JSON object that the model answers with. `schema` guides it, and is not checked."""
        body = {
            "model": self.model,
            "temperature": 0,
            "max_tokens": _REPLY_TOKENS,
            "messages": [
                {"role": "system", "content": instructions},
                {"role": "user", "content": text},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "schema": schema},
            },
        }
        return _object_in(self._post(body))

    def _post(self, body: dict[str, Any]) -> bytes:
        deadline, tries = time.monotonic() + self.seconds, 0
        while True:
            tries += 1
            try:
                return self._send(body, deadline)
            except HTTPError as error:
                status, asked = error.code, error.headers.get("Retry-After", "")
                error.close()
            except TimeoutError:
                raise self._failure(f"gave no answer in {self.seconds:g} seconds") from None
            except (OSError, HTTPException, ValueError) as error:
                cause = getattr(error, "reason", None) or type(error).__name__
                raise self._failure(f"cannot be reached: {cause}") from None
            # Not every endpoint can be held to a schema.
            if status == HTTPStatus.BAD_REQUEST and body.pop("response_format", None):
                continue
            pause = float(asked) if asked.isdecimal() else _FIRST_PAUSE_SECONDS * tries
            passing = status == HTTPStatus.TOO_MANY_REQUESTS or status >= 500
            if not passing or tries >= _TRIES or time.monotonic() + pause >= deadline:
                raise self._failure(f"answered with HTTP status {status}")
            time.sleep(pause)

    def _send(self, body: dict[str, Any], deadline: float) -> bytes:
        headers = {"Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {self.key}"} if self.key else {}
        address = self.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        request = urllib.request.Request(address, json.dumps(body).encode(), headers)
        left, data = max(deadline - time.monotonic(), 0.001), b""
        with urllib.request.build_opener(_NoRedirects).open(request, timeout=left) as reply:
            while chunk := reply.read1(1 << 16):
                data += chunk
                if len(data) > _REPLY_BYTES:
                    raise Nonsense(f"is over {_REPLY_BYTES:,} bytes")
                if time.monotonic() > deadline:
                    raise TimeoutError
        return data

    def _failure(self, problem: str) -> NotelithError:
        return NotelithError(Reason.MODEL_UNAVAILABLE, f"the model at {self.host} {problem}")


def configured() -> Gateway | None:
    """None if no endpoint is set."""
    url, model, key, timeout = (os.environ.get(n, "").strip() for n in (URL, MODEL, KEY, TIMEOUT))
    if not url:
        return None
    if not url.startswith(("http://", "https://")):
        raise NotelithError(Reason.MODEL_UNAVAILABLE, f"{URL} must start with http:// or https://")
    try:
        seconds = float(timeout or _DEFAULT_SECONDS)
    except ValueError:
        seconds = 0
    if not 0 < seconds < 1e6:
        raise NotelithError(Reason.MODEL_UNAVAILABLE, f"{TIMEOUT} must be a number of seconds")
    return Gateway(url, model or "default", key, seconds)


def _object_in(data: bytes) -> dict[str, Any]:
    try:
        content = json.loads(data)["choices"][0]["message"]["content"]
        # Models like to put a fence or a sentence around their JSON.
        start = content.index("{")
        found: dict[str, Any] = json.JSONDecoder(parse_int=str, parse_float=str).raw_decode(
            content, start
        )[0]
        # Half of a surrogate pair could not be stored.
        json.dumps(found, ensure_ascii=False).encode()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Nonsense("holds no JSON object") from None
    return found
