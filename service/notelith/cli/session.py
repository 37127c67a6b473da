"""What every handler gets: the store or server that the options name, and the output."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from google.protobuf.message import Message

from notelith.cli.arguments import Args, UsageError
from notelith.cli.output import Output
from notelith.core import limits
from notelith.core.errors import NotelithError, Reason

if TYPE_CHECKING:
    from notelith.engine.caller import Caller
    from notelith.rpc.tls import Tls

M = TypeVar("M", bound=Message)

TRACEBACK_VARIABLE = "NOTELITH_TRACEBACK"


class Session:
    """One command's output, and its connection to a store or a server."""

    def __init__(self, args: Args, out: Output) -> None:
        if args.store and args.server:
            raise UsageError("give --store or --server, not both")
        self.out = out
        # Empty unless `--source` was given, which requests read as the default source.
        self.source: str = args.source
        self._args = args
        self._caller: Caller | None = None
        # Set if this command made the store. Says whether nothing has been written to it.
        self._is_new: Callable[[], bool] | None = None

    @property
    def server(self) -> str | None:
        """The address that the user gave. An option beats either environment variable."""
        if self._args.store:
            return None
        return self._args.server or os.environ.get("NOTELITH_SERVER") or None

    @property
    def store(self) -> Path:
        """The store's folder: from `--store`, `$NOTELITH_STORE`, the config or the default."""
        if named := self._args.store or os.environ.get("NOTELITH_STORE"):
            return Path(named).expanduser()
        from platformdirs import user_data_path

        from notelith.cli.configuration import configured_store

        return configured_store() or user_data_path("notelith", appauthor=False) / "store"

    @property
    def actor(self) -> str:
        """The author that history records: `--actor`, or else the login name."""
        return self._args.actor or _login_name()

    @property
    def caller(self) -> "Caller":
        """The RPC client. It opens on first use, so an early failure creates no store."""
        if self._caller is None:
            self._caller = self._connect()
        return self._caller

    def call(self, method: str, request: Message, reply: type[M]) -> M:
        """Call a unary RPC by name. `reply` is the response's class."""
        return self.caller.call(method, request, reply)

    def pages(
        self,
        method: str,
        request: Any,
        reply: type[M],
        *,
        follow: bool = True,
        limit: int = 0,
        token: str = "",
    ) -> M:
        """Call a paged RPC, and merge its pages into one reply.

        With `follow` it reads every page, and otherwise one of `limit` items (zero is the
        default size), saying on standard error if there are more.
        """
        request.page_size = limits.ALL["page_size"] if follow else limit
        request.page_token = token
        merged: Any = self.call(method, request, reply)
        while follow and merged.next_page_token:
            request.page_token = merged.next_page_token
            merged.ClearField("next_page_token")
            merged.MergeFrom(self.call(method, request, reply))
        if merged.next_page_token:
            self.out.tell("There are more: --all lists every one.")
        result: M = merged
        return result

    def tell_if_new(self) -> None:
        """Say so if the command only read a store that it made, as after a mistyped `--store`."""
        if self._caller and self._is_new and self._is_new():
            self.out.tell(f"There was no store in {self.store}, so this is a new, empty one.")

    def close(self) -> None:
        """Close the store or the connection, if one was opened."""
        if self._caller is not None:
            self._caller.close()
            self._caller = None

    def _connect(self) -> "Caller":
        from notelith.rpc.server_lock import running_server

        actor, token = self.actor, self._token()
        if address := self.server or running_server(self.store):
            from notelith.rpc.client import RemoteCaller

            tls = self._tls() if self.server else None
            insecure, consistency = self._args.insecure, self._args.consistency
            return RemoteCaller(
                address, actor, token, tls, insecure=insecure, consistency=consistency
            )
        if self._args.consistency not in (None, "fastest"):
            raise UsageError("--consistency needs a server, and none holds this store")
        import logging

        from notelith.embedded import EmbeddedCaller
        from notelith.store.files import DATA

        if not os.environ.get(TRACEBACK_VARIABLE):
            # The engine logs a fault's traceback, which Python prints when no handler takes it.
            logging.getLogger("notelith").addHandler(logging.NullHandler())
        if not logging.getLogger().handlers:
            # What an upgrade of the store reports is for the user.
            logging.getLogger("notelith.upgrade").handlers = [logging.StreamHandler()]
        was_there = (self.store / DATA).exists()
        caller = EmbeddedCaller(self.store, actor, token)
        self._is_new = None if was_there else caller.is_unwritten
        return caller

    def _token(self) -> str | None:
        """Read the token from `--token-file`, or else, only for a server, `$NOTELITH_TOKEN`.

        The file also works on a local store, so that its owner can see what a token sees.
        """
        if file := self._args.token_file:
            if not (secret := file.read_text("utf-8-sig", errors="replace").strip()):
                raise NotelithError(Reason.UNAUTHENTICATED, f"the token's file {file} is empty")
            return str(secret)
        return (self.server and os.environ.get("NOTELITH_TOKEN", "").strip()) or None

    def _tls(self) -> "Tls | None":
        from notelith.rpc.tls import Tls

        def file(option: str) -> Path | None:
            named = getattr(self._args, option) or os.environ.get(f"NOTELITH_{option.upper()}")
            return Path(named).expanduser() if named else None

        tls = Tls(file("client_cert"), file("client_key"), file("tls_ca"))
        asked = os.environ.get("NOTELITH_TLS", "").lower() not in ("", "0", "false", "no")
        return tls if self._args.tls or asked or any(tls) else None


def _login_name() -> str:
    import getpass

    try:
        return os.fsencode(getpass.getuser()).decode(errors="replace")
    except (KeyError, OSError, ImportError):
        # A container may run under a user id that has no name.
        return ""
