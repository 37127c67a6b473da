"""The explorer's files, which `web/` builds, and the policy that confines the page."""

from pathlib import Path

from starlette.responses import FileResponse, PlainTextResponse, Response

FOLDER = Path(__file__).with_name("static")
MISSING = (
    "this copy of Notelith was built without the explorer: install Node.js 20 or later, and then "
    "install Notelith again, or run `make build` in its checkout"
)

# Notes are written by agents and strangers. Should the sanitiser miss something, it can still
# neither run, nor restyle the page, nor reach another host.
_POLICY = [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data:",
    "connect-src 'self'",
    "worker-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types dompurify layout",
]
_HEADERS = {
    "content-security-policy": "; ".join(_POLICY),
    "cross-origin-opener-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-dns-prefetch-control": "off",
}
# The system's own table of types can be wrong about these, and a browser then refuses the file.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
}


def is_built() -> bool:
    """Whether this installation has the explorer."""
    return (FOLDER / "index.html").is_file()


def find(path: str) -> Response | None:
    """Return the response for a URL's path, if it names one of the explorer's files."""
    if not is_built():
        return PlainTextResponse(f"{MISSING}\n", 404) if path == "/" else None
    name = path.removeprefix("/") or "index.html"
    file = next((each for each in FOLDER.iterdir() if each.name == name), None)
    if file is None:
        return None
    # A script's or a style sheet's name has its hash.
    kept = "max-age=31536000, immutable" if file.suffix in (".js", ".css") else "no-cache"
    headers = _HEADERS | {"cache-control": kept}
    return FileResponse(file, headers=headers, media_type=_TYPES.get(file.suffix))
