"""The language model client, for any endpoint with OpenAI's chat completions API.

Only the environment of the process that has the store open chooses it, never a caller.
"""

import json
import os
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from http import HTTPStatus
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from notelith.core.errors import NotelithError, Reason

if TYPE_CHECKING:
    import httpx2

URL, MODEL, KEY, TIMEOUT = (f"NOTELITH_LLM_{n}" for n in ("URL", "MODEL", "KEY", "TIMEOUT"))
TOKENS = "NOTELITH_LLM_MAX_TOKENS"

_DEFAULT_SECONDS = 60.0
_TRIES = 3
_FIRST_PAUSE_SECONDS = 0.5
_REPLY_BYTES = 4 << 20
# A model's thinking counts towards it.
_DEFAULT_TOKENS = 8_000
_SHOWN_CHARACTERS = 300
# These refuse one request, as for its length or a content filter. The endpoint is well.
_REFUSALS = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.UNPROCESSABLE_ENTITY,
)
# Some chat templates open the thinking themselves, so that only its end is in the answer.
_THINKING = re.compile(
    r".*(?:</think(?:ing)?>|\[/THINK\]|<\|channel\|>final<\|message\|>)", re.DOTALL
)

# By URL and model, the parameters that an endpoint has refused by name.
_unsupported: dict[tuple[str, str], set[str]] = {}


class Nonsense(NotelithError):
    """Raised when one request gets no usable answer, though the endpoint works."""

    def __init__(self, problem: str, about: str = "the model's answer") -> None:
        super().__init__(Reason.MODEL_UNAVAILABLE, f"{about} {problem}")


class _Reply(NamedTuple):
    status: int
    retry_after: str
    data: bytes


@cache
def _client(*, is_local: bool) -> "httpx2.Client":
    """Return a shared HTTP client, so that connections are reused."""
    import httpx2  # Slow to load, and most commands ask no model.

    # A redirect would take the key and the notes to a host that nobody chose, and so would a proxy
    # for a model on this machine.
    return httpx2.Client(follow_redirects=False, trust_env=not is_local)


def _is_local(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host == "localhost" or host.endswith(".localhost")


class Endpoint(NamedTuple):
    """A chat completions endpoint. `seconds` is the timeout of a request with its retries."""

    url: str
    model: str
    key: str
    seconds: float
    tokens: int = _DEFAULT_TOKENS

    @property
    def host(self) -> str:
        """The URL's host and port without credentials, which is safe to show."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def ask(self, instructions: str, text: str, schema: dict[str, Any]) -> dict[str, Any]:
        """Prompt the model and return its JSON object. `schema` is sent, but not enforced."""
        body = {
            "model": self.model,
            "temperature": 0,
            "max_tokens": self.tokens,
            "messages": [
                {"role": "system", "content": instructions},
                {"role": "user", "content": text},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "schema": schema},
            },
        }
        for parameter in _unsupported.get((self.url, self.model), ()):
            _drop(body, parameter)
        return _object_in(self._post(body))

    def _post(self, body: dict[str, Any]) -> bytes:
        deadline, tries = time.monotonic() + self.seconds, 0
        while True:
            status, retry_after, data = self._send(body, deadline)
            if status < HTTPStatus.MULTIPLE_CHOICES:
                return data
            said = _error_in(data, self.key)
            # Reasoning models refuse two of these, and not every endpoint has the third.
            known = ("max_tokens", "temperature", "response_format")
            if status in _REFUSALS and (named := [e for e in known if e in body and e in said]):
                # A limit that the model's context has no room for is this request's fault alone.
                if named[0] != "max_tokens" or "max_completion_tokens" in said:
                    _unsupported.setdefault((self.url, self.model), set()).add(named[0])
                _drop(body, named[0], renames="context" not in said)
                continue
            if status in _REFUSALS and (
                body.pop("response_format", None)
                or ("context" in said and body.pop("max_tokens", None))
            ):
                continue
            problem = f"answered with HTTP status {status}" + (
                said and f": {said[:_SHOWN_CHARACTERS]}"
            )
            if status in _REFUSALS:
                raise Nonsense(problem, f"the model at {self.host}")
            tries += 1
            pause = _pause(retry_after) or _FIRST_PAUSE_SECONDS * tries
            passing = status == HTTPStatus.TOO_MANY_REQUESTS or status >= 500
            if not passing or tries >= _TRIES or time.monotonic() + pause >= deadline:
                raise self._failure(problem)
            time.sleep(pause)

    def _send(self, body: dict[str, Any], deadline: float) -> _Reply:
        import httpx2

        left, data = max(deadline - time.monotonic(), 0.001), b""
        try:
            url = urlsplit(self.url)
            path = url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
            headers = {"User-Agent": "notelith"}
            if self.key:
                headers["Authorization"] = f"Bearer {self.key}"
                # Azure takes a key in a header of its own.
                headers |= {"api-key": self.key} if "api-version=" in url.query else {}
            client, address = (
                _client(is_local=_is_local(url.hostname or "")),
                url._replace(path=path).geturl(),
            )
            with client.stream("POST", address, json=body, headers=headers, timeout=left) as reply:
                for chunk in reply.iter_bytes():
                    data += chunk
                    if len(data) > _REPLY_BYTES:
                        raise Nonsense(f"is over {_REPLY_BYTES:,} bytes")
                    if time.monotonic() > deadline:
                        raise TimeoutError
        except (TimeoutError, httpx2.TimeoutException):
            raise self._failure(f"gave no answer in {self.seconds:g} seconds") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            # Other errors may quote a header, and so the key.
            cause = error if isinstance(error, httpx2.NetworkError) else type(error).__name__
            raise self._failure(f"cannot be reached: {cause}") from None
        return _Reply(reply.status_code, reply.headers.get("Retry-After", ""), data)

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
    tokens = os.environ.get(TOKENS, "").strip() or str(_DEFAULT_TOKENS)
    if not (tokens.isdecimal() and int(tokens)):
        raise NotelithError(Reason.MODEL_UNAVAILABLE, f"{TOKENS} must be a number of tokens")
    return Endpoint(url, model or "default", key, seconds, int(tokens))


def _drop(body: dict[str, Any], parameter: str, *, renames: bool = True) -> None:
    value = body.pop(parameter)
    if parameter == "max_tokens" and renames:
        body["max_completion_tokens"] = value


def _pause(retry_after: str) -> float:
    """The seconds that `Retry-After` asks for, as a number or a date. Zero if it cannot be read."""
    with suppress(ValueError):
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    return float(retry_after) if retry_after.isdecimal() else 0


def _error_in(data: bytes, key: str) -> str:
    """The message of an error's JSON body, on one line and without the key."""
    try:
        body = json.loads(data)
        error = body.get("error") or body.get("message") or body["detail"]
        said = str(error.get("message", error) if isinstance(error, dict) else error)
    except (ValueError, LookupError, AttributeError, RecursionError):
        return ""
    said = said.replace(key, "…") if key else said
    return "".join(filter(str.isprintable, " ".join(said.split())))


def _object_in(data: bytes) -> dict[str, Any]:
    choice: Any = {}
    try:
        choice = json.loads(data)["choices"][0]
        content = choice["message"]["content"]
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        start = thought.end() if (thought := _THINKING.match(content)) else 0
        # What an unfinished thought holds is only a draft.
        if not content[start:].lstrip().startswith(("<think", "[THINK")):
            # Models like to put a fence or a sentence around their JSON.
            decoder = json.JSONDecoder(parse_int=str, parse_float=str)
            found: dict[str, Any] = decoder.raw_decode(content, content.index("{", start))[0]
            # Half of a surrogate pair could not be stored.
            json.dumps(found, ensure_ascii=False).encode()
            return found
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    if isinstance(choice, dict) and choice.get("finish_reason") == "length":
        raise Nonsense(f"was cut off at its limit of tokens: raise {TOKENS}")
    raise Nonsense("holds no JSON object")
