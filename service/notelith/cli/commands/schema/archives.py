"""`schema bundle` and `install`."""

from pathlib import Path

from notelith.cli.arguments import Args, file_path
from notelith.cli.commands.schema.inspection import ref_to
from notelith.cli.commands.schema.packs import problem_line
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.core import limits
from notelith.v1 import pack_service_pb2 as api


def add_commands(parser: Parser) -> None:
    """Add `bundle` and `install` to the `schema` command."""
    bundle = parser.command("bundle", "pack a pack and its parents into an archive", _bundle)
    bundle.add_argument(
        "pack", metavar="NAME|FILE", nargs="?", type=str, help="default: the active pack"
    )
    bundle.add_argument(
        "--out", metavar="ARCHIVE", type=file_path, help="(default: NAME-VERSION.gbrain-schema)"
    )

    install = parser.command(
        "install", "keep an archive's pack in the store, under its name", _install
    )
    install.add_argument(
        "archive", metavar="ARCHIVE", type=file_path, help="a .gbrain-schema or .tgz"
    )
    install.add_argument("--replace", action="store_true", help="replace another pack of that name")


def _bundle(session: Session, args: Args) -> int:
    from notelith.services.pack.archives import EXTENSION

    request = api.BundlePackRequest(source=session.source, pack=ref_to(args.pack))
    reply = session.call("BundlePack", request, api.BundlePackResponse)
    file = args.out or Path(f"{reply.pack.name}-{reply.pack.version}{EXTENSION}")
    file.write_bytes(reply.archive)
    session.out.result(
        {"pack": reply.pack, "file": str(file)}, [f"wrote {reply.pack.identity} to {file}"]
    )
    return 0


def _install(session: Session, args: Args) -> int:
    with args.archive.open("rb") as file:
        data = file.read(limits.ALL["archive_bytes"] + 1)
    name = args.archive.name.encode(errors="replace").decode()
    request = api.InstallPackRequest(archive=data, file_name=name, replace=args.replace)
    reply = session.call("InstallPack", request, api.InstallPackResponse)
    session.out.remarks(map(problem_line, reply.problems))
    session.out.result(
        reply,
        [f"installed {reply.pack.identity}; `notelith schema use {reply.pack.name}` chooses it"],
    )
    return 0
