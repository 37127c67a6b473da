"""`serve`, its TLS options, and its schedule for `--evolve-every`."""

import argparse
import logging
import os
import signal
import threading
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

from notelith.cli import options
from notelith.cli.arguments import Args, UsageError, file_path, text
from notelith.cli.commands.start.binder import Binder
from notelith.cli.commands.start.sync import add_folder_options, check_folder_options
from notelith.cli.configuration import configured, exported
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.core.errors import NotelithError, Reason
from notelith.engine.caller import Caller
from notelith.rpc.address import (
    DEFAULT_CALL_SECONDS,
    DEFAULT_HTTP,
    DEFAULT_LISTEN,
    DEFAULT_OFFLINE_SECONDS,
    split,
)
from notelith.rpc.tls import Tls
from notelith.server import logs
from notelith.server.http import origins
from notelith.services.agent.link_evidence import HIGH
from notelith.v1 import agent_service_pb2 as api
from notelith.v1.store_service_pb2 import ListSourcesRequest, ListSourcesResponse

T = TypeVar("T")

log = logging.getLogger(__name__)


def define_serve(parser: Parser) -> None:
    """Define the arguments and handler of `notelith serve`."""
    parser.epilog = (
        "It runs until Ctrl-C or SIGTERM, and then finishes the calls in progress. An option such "
        "as --log-level may also be set as NOTELITH_LOG_LEVEL, or as `log_level` under `serve` in "
        "the configuration file."
    )
    parser.add_argument(
        "dir", metavar="DIR", type=file_path, nargs="?", help="bind this folder, as `sync --watch`"
    )
    parser.add_argument(
        "--listen",
        metavar="HOST:PORT",
        type=host_and_port,
        default=DEFAULT_LISTEN,
        help=f"port 0 picks a free one (default: {DEFAULT_LISTEN})",
    )
    parser.add_argument(
        "--http",
        metavar="HOST:PORT",
        type=host_and_port,
        nargs="?",
        const=DEFAULT_HTTP,
        help=f"also serve the API and the explorer by HTTP (alone: {DEFAULT_HTTP})",
    )
    parser.add_argument(
        "--allow-host",
        metavar="NAME",
        type=_checked(origins.host_name),
        action="append",
        help="answer HTTP requests for this host name too (repeatable)",
    )
    parser.add_argument(
        "--allow-origin",
        metavar="URL",
        type=_checked(origins.origin_name),
        action="append",
        help="let pages of this origin call by HTTP (repeatable)",
    )
    parser.add_argument(
        "--workers",
        metavar="N",
        type=options.positive,
        default=1,
        help="how many processes answer calls (default: 1)",
    )
    parser.add_argument(
        "--evolve-every",
        metavar="TIME",
        type=options.duration,
        help="apply evolve's confident proposals this often, such as 6h",
    )
    parser.add_argument("--log", metavar="URL", help="be a node of the cluster at postgresql://…")
    parser.add_argument(
        "--only-source",
        metavar="NAME",
        action="append",
        help="as a node, hold this source and not all (repeatable)",
    )
    parser.add_argument(
        "--max-offline-time",
        metavar="TIME",
        type=options.duration,
        default=DEFAULT_OFFLINE_SECONDS,
        help="as a node, refuse tokens after this long without the log "
        f"(default: {DEFAULT_OFFLINE_SECONDS / 60:g}m)",
    )
    add_tls_options(parser)
    add_folder_options(parser)
    parser.add_argument(
        "--max-call-time",
        metavar="TIME",
        type=options.duration,
        default=DEFAULT_CALL_SECONDS,
        help=f"stop a call that works for longer (default: {DEFAULT_CALL_SECONDS / 60:g}m)",
    )
    parser.add_argument(
        "--metrics",
        metavar="HOST:PORT",
        type=host_and_port,
        help="answer /metrics and /ready by HTTP",
    )
    parser.add_argument("--log-level", choices=logs.LEVELS, default="info", help="(default: info)")
    parser.add_argument(
        "--log-format", choices=logs.FORMATS, help="(default: text on a terminal, else json)"
    )
    # Last, since it takes in the options that there are so far.
    parser.runs(configured(parser, _serve))


def add_tls_options(parser: Parser) -> None:
    """Add the options for a server's certificate, key and client certificate authority."""
    for name, what in {
        "--tls-cert": "serve by TLS, with this certificate and its chain",
        "--tls-key": "that certificate's key",
        "--tls-client-ca": "let in only clients with a certificate from this authority",
    }.items():
        parser.add_argument(name, metavar="FILE", type=file_path, help=what)


def server_tls(args: Args) -> Tls | None:
    """Return the files that the options of `add_tls_options` name, or None if there are none."""
    tls = Tls(args.tls_cert, args.tls_key, args.tls_client_ca)
    return tls if any(tls) else None


def host_and_port(value: str) -> str:
    """Check an option's `HOST:PORT`."""
    _checked(split)(value)
    return value


def _checked(read: Callable[[str], T]) -> Callable[[str], T]:
    def convert(value: str) -> T:
        try:
            return read(text(value))
        except NotelithError as error:
            raise argparse.ArgumentTypeError(error.message) from None

    return convert


def _serve(session: Session, args: Args) -> int:
    if args.server:
        raise UsageError("serve takes --listen, not --server")
    if not args.http and (args.allow_host or args.allow_origin):
        raise UsageError("--allow-host and --allow-origin need --http")
    check_folder_options(args)
    from notelith.server.supervisor import Bound, serve

    binder, stopped = Binder(session, args), threading.Event()

    def prepare() -> None:
        if args.dir:
            # A server that went on without its binding would take writes that reach no file.
            binder.start(on_failure=lambda: os.kill(os.getpid(), signal.SIGTERM))

    def announce(bound: Bound) -> None:
        if args.evolve_every:
            schedule = partial(_evolve_regularly, session.store, args.evolve_every, stopped)
            threading.Thread(target=schedule, daemon=True).start()
        store = str(session.store)
        places = {name: place for name, place in bound._asdict().items() if place}
        lines = [f"Serving {store} on {bound.address}"]
        lines += [f"HTTP and the explorer are at {bound.url}"] if bound.url else []
        session.out.result(places | {"store": store}, lines)
        session.out.flush()

    logging = {logs.LEVEL_VARIABLE: args.log_level, logs.FORMAT_VARIABLE: args.log_format or ""}
    with exported(logging), closing(binder):
        try:
            serve(
                session.store,
                args.listen,
                args.workers,
                announce,
                tls=server_tls(args),
                insecure=args.insecure,
                metrics=args.metrics,
                call_seconds=args.max_call_time,
                prepare=prepare,
                http=args.http,
                allowed=origins.Allowed(args.allow_host or (), args.allow_origin or ()),
                log_url=args.log,
                only_sources=args.only_source or (),
                offline_seconds=args.max_offline_time,
            )
        finally:
            stopped.set()
    return 0


def _evolve_regularly(store: Path, seconds: float, stopped: threading.Event) -> None:
    """Run `evolve` periodically as a client, so that the server's processes do the work."""
    from notelith.rpc.client import RemoteCaller
    from notelith.rpc.server_lock import running_server

    if address := running_server(store):
        with closing(RemoteCaller(address, "evolve")) as caller:
            _evolve_until(caller, seconds, stopped)


def _evolve_until(caller: Caller, seconds: float, stop: threading.Event) -> None:
    """Every so often, apply the confident proposals of each source that has memory."""
    while not stop.wait(seconds):
        try:
            for source in _sources(caller):
                _evolve(caller, source, stop)
        except NotelithError as error:
            if not stop.is_set():
                log.warning("evolve will be tried again: %s", error.reason.name)


def _sources(caller: Caller) -> list[str]:
    request, names = ListSourcesRequest(), list[str]()
    while True:
        reply = caller.call("ListSources", request, ListSourcesResponse)
        names += (source.name for source in reply.sources)
        if not reply.next_page_token:
            return names
        request.page_token = reply.next_page_token


def _evolve(caller: Caller, source: str, stop: threading.Event) -> None:
    request = api.EvolveRequest(source=source, min_confidence=HIGH)
    while not stop.is_set():
        try:
            reply = caller.call("Evolve", request, api.EvolveResponse)
        except NotelithError as error:
            if error.reason is Reason.NO_MEMORY_PACK:
                return
            raise
        try:
            if reply.proposals:
                applying = api.ApplyProposalsRequest(source=source, proposals=reply.proposals)
                caller.call("ApplyProposals", applying, api.ApplyProposalsResponse)
        except NotelithError as error:
            # Its message may quote a note.
            log.warning("proposals for %s were not applied: %s", source, error.reason.name)
        if not reply.next_page_token:
            return
        request.page_token = reply.next_page_token
