"""Several stores that follow one log in PostgreSQL. It needs the extra `cluster`."""

from importlib.util import find_spec

from notelith.core.errors import NotelithError, Reason

if find_spec("psycopg") is None:
    _message = "a cluster needs the extra `cluster`: in the checkout, pip install '.[cluster]'"
    raise NotelithError(Reason.UNAVAILABLE, _message)
