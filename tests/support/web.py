"""Calls over HTTP, made with the standard library alone."""

import json
import struct
from contextlib import closing
from http.client import HTTPConnection, HTTPSConnection
from typing import NamedTuple
from urllib.parse import urlsplit

from notelith.rpc import descriptors

RPCS = {rpc.name: rpc for service in descriptors.services() for rpc in service.methods}


class Reply(NamedTuple):
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def reason(self):
        return self.json["details"][0]["debug"]["reason"]

    @property
    def frames(self):
        """A Connect stream's flags and messages."""
        found, rest = [], self.body
        while rest:
            flags, size = struct.unpack_from(">BI", rest)
            found.append((flags, rest[5 : 5 + size]))
            rest = rest[5 + size :]
        return found


def path_of(name):
    return f"/{RPCS[name].containing_service.full_name}/{name}"


def framed(message):
    return struct.pack(">BI", 0, len(message)) + message


def connection_to(url, context=None):
    place = urlsplit(url)
    if place.scheme == "https":
        return HTTPSConnection(place.netloc, context=context, timeout=60)
    return HTTPConnection(place.netloc, timeout=60)


def begin(connection, name, fields=None, **headers):
    """Send a call with a JSON body, or with bytes as they are. Returns the unread response."""
    body = fields if isinstance(fields, bytes) else json.dumps(fields or {}).encode()
    return _send(
        connection, "POST", path_of(name), body, {"content_type": "application/json"} | headers
    )


def call(url, name, fields=None, context=None, **headers):
    with closing(connection_to(url, context)) as connection:
        return _whole(begin(connection, name, fields, **headers))


def request(url, path, verb="GET", **headers):
    with closing(connection_to(url)) as connection:
        return _whole(_send(connection, verb, path, None, headers))


def _send(connection, verb, path, body, headers):
    named = {name.replace("_", "-"): value for name, value in headers.items() if value is not None}
    connection.request(verb, path, body, named)
    return connection.getresponse()


def _whole(response):
    return Reply(response.status, dict(response.getheaders()), response.read())
