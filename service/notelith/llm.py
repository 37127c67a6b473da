"""The language model client, for any endpoint with OpenAI's chat completions API.

Only the environment of the process that has the store open chooses it, never a caller.
"""

import json
import os
import time
from functools import cache
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from notelith.core.errors import NotelithError, Reason

if TYPE_CHECKING:
    import httpx2

URL, MODEL, KEY, TIMEOUT = (f"NOTELITH_LLM_{n}" for n in ("URL", "MODEL", "KEY", "TIMEOUT"))

_DEFAULT_SECONDS = 60.0
_TRIES = 3
_FIRST_PAUSE_SECONDS = 0.5
_REPLY_BYTES = 4 << 20
_REPLY_TOKENS = 2_000


class Nonsense(NotelithError):
    """Raised when the model's reply is too large or not in the requested form."""

    def __init__(self, problem: str) -> None:
        super().__init__(Reason.MODEL_UNAVAILABLE, f"the model's answer {problem}")


@cache
def _client() -> "httpx2.Client":
    """Return the process's one HTTP client, so that connections are reused."""
    import httpx2  # Slow to load, and most commands ask no model.

    # A redirect would take the key and the notes to a host that nobody chose.
    return httpx2.Client(follow_redirects=False)


class Endpoint(NamedTuple):
    """A chat completions endpoint. `seconds` is the timeout of a request with its retries."""

    url: str
    model: str
    key: str
    seconds: float

    @property
    def host(self) -> str:
        """The URL's host and port without credentials, which is safe to show."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def ask(self, instructions: str, text: str, schema: dict[str, Any]) -> dict[str, Any]:
        """Prompt the model and return its JSON object. `schema` is sent, but not enforced."""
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
        import httpx2

        deadline, tries = time.monotonic() + self.seconds, 0
        while True:
            tries += 1
            try:
                return self._send(body, deadline)
            except httpx2.HTTPStatusError as error:
                status, asked = (
                    error.response.status_code,
                    error.response.headers.get("Retry-After", ""),
                )
            except (TimeoutError, httpx2.TimeoutException):
                raise self._failure(f"gave no answer in {self.seconds:g} seconds") from None
            except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
                # Other errors may quote a header, and so the key.
                cause = error if isinstance(error, httpx2.NetworkError) else type(error).__name__
                raise self._failure(f"cannot be reached: {cause}") from None
            # Not every endpoint supports `response_format`, so retry without it.
            if status == HTTPStatus.BAD_REQUEST and body.pop("response_format", None):
                continue
            pause = float(asked) if asked.isdecimal() else _FIRST_PAUSE_SECONDS * tries
            passing = status == HTTPStatus.TOO_MANY_REQUESTS or status >= 500
            if not passing or tries >= _TRIES or time.monotonic() + pause >= deadline:
                raise self._failure(f"answered with HTTP status {status}")
            time.sleep(pause)

    def _send(self, body: dict[str, Any], deadline: float) -> bytes:
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        address = self.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        left, data = max(deadline - time.monotonic(), 0.001), b""
        with _client().stream("POST", address, json=body, headers=headers, timeout=left) as reply:
            for chunk in reply.raise_for_status().iter_bytes():
                data += chunk
                if len(data) > _REPLY_BYTES:
                    raise Nonsense(f"is over {_REPLY_BYTES:,} bytes")
                if time.monotonic() > deadline:
                    raise TimeoutError
        return data

    def _failure(self, problem: str) -> NotelithError:
        return NotelithError(Reason.MODEL_UNAVAILABLE, f"the model at {self.host} {problem}")


def configured() -> Endpoint | None:
    """Return the endpoint that the `NOTELITH_LLM_*` variables set, or None without a URL."""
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
    return Endpoint(url, model or "default", key, seconds)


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
