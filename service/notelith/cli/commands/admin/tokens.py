"""`token create`, `list` and `revoke`."""

from notelith.cli import options
from notelith.cli.arguments import Args
from notelith.cli.output import table
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.cli.text_output import outcome
from notelith.core.times import now_ms, spelt, to_ms, to_timestamp
from notelith.v1 import access_service_pb2 as api
from notelith.v1.store_service_pb2 import ListSourcesRequest, ListSourcesResponse

_ROLES = options.enum_choices(api.Role)


def define_token(parser: Parser) -> None:
    """Define the subcommands of `notelith token`."""
    create = parser.command("create", "make a token, and print its secret once", _create)
    create.epilog = "From a store's first token on, every call on its port needs one."
    create.add_argument("name", metavar="NAME")
    create.add_argument("--role", choices=_ROLES, required=True, help="what it may do")
    for scope in ("sources", "lanes"):
        create.add_argument(
            f"--{scope}",
            metavar="A,B",
            action="append",
            default=[],
            help="only these (default: all)",
        )
    create.add_argument(
        "--expires-in", metavar="TIME", type=options.duration, help="such as 12h or 90d"
    )
    parser.command("list", "list the tokens", _list)
    revoke = parser.command("revoke", "refuse a token from now on", _revoke)
    revoke.add_argument("name", metavar="NAME")


def _create(session: Session, args: Args) -> int:
    def names(lists: list[str]) -> list[str]:
        return [name.strip() for listed in lists for name in listed.split(",")]

    # Whoever gives `--source` means a limit, and must not get a token for every source.
    sources = names(args.sources) + [args.source] * bool(args.source)
    token = api.Token(name=args.name, role=_ROLES[args.role], sources=sources)
    token.lanes.extend(names(args.lanes))
    if args.expires_in:
        token.expire_time.CopyFrom(to_timestamp(now_ms() + int(1000 * args.expires_in)))
    request = api.CreateTokenRequest(token=token)
    reply = session.call("CreateToken", request, api.CreateTokenResponse)
    session.out.result(reply, [reply.secret])
    session.out.tell(f"Made the token {args.name}. Its secret cannot be shown again.")
    if sources:
        known = session.pages("ListSources", ListSourcesRequest(), ListSourcesResponse).sources
        for name in sorted({*sources} - {source.name for source in known}):
            session.out.tell(f"There is no source {name} yet: `notelith source list` has them all.")
    return 0


def _list(session: Session, args: Args) -> int:
    reply = session.pages("ListTokens", api.ListTokensRequest(), api.ListTokensResponse)
    words = {number: word for word, number in _ROLES.items()}
    rows = (
        (
            token.name,
            words.get(token.role, "?"),
            ",".join(token.sources) or "all sources",
            ",".join(token.lanes) or "all lanes",
            _end(token),
        )
        for token in reply.tokens
    )
    session.out.result(reply, table(rows))
    return 0


def _end(token: api.Token) -> str:
    if token.HasField("revoke_time"):
        return f"revoked {spelt(to_ms(token.revoke_time))}"
    if token.HasField("expire_time"):
        time = to_ms(token.expire_time)
        return f"{'expired' if time <= now_ms() else 'expires'} {spelt(time)}"
    return ""


def _revoke(session: Session, args: Args) -> int:
    reply = session.call(
        "RevokeToken", api.RevokeTokenRequest(name=args.name), api.RevokeTokenResponse
    )
    session.out.result(reply, [outcome(f"revoked {args.name}", reply.revision, dry_run=False)])
    return 0
