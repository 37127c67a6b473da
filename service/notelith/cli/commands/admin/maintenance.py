"""`check` and `compact`."""

from notelith.cli.arguments import Args
from notelith.cli.output import count
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.v1 import store_service_pb2 as api


def define_check(parser: Parser) -> None:
    """Define the arguments and handler of `notelith check`."""
    parser.add_argument(
        "--repair",
        action="store_true",
        help="derive the graph afresh from the notes' bytes if there are problems",
    )
    parser.runs(_check)


def _check(session: Session, args: Args) -> int:
    if not args.repair:
        check = session.call("CheckStore", api.CheckStoreRequest(), api.CheckStoreResponse)
        verdict = _verdict(check, "the store differs from a rebuild; --repair mends what it can")
        session.out.result(check, [*check.problems, verdict])
        return 0 if check.ok else 1
    reply = session.call("RepairStore", api.RepairStoreRequest(), api.RepairStoreResponse)
    lines = [f"mended {problem}" for problem in reply.mended]
    lines += [f"cannot mend {problem}" for problem in reply.check.problems]
    verdict = _verdict(reply.check, "only a backup has what is lost")
    session.out.result(reply, [*lines, verdict])
    return 0 if reply.check.ok else 1


def _verdict(check: api.CheckStoreResponse, if_faulty: str) -> str:
    if not check.repairable:
        return (
            "no repair is possible while these stand: import each damaged note's file again, or "
            f"write the note again, or restore a backup (revision {check.revision})"
        )
    size = f"{count(check.note_count, 'note')}, {count(check.edge_count, 'edge')}"
    return f"{'ok' if check.ok else if_faulty}: {size} (revision {check.revision})"


def define_compact(parser: Parser) -> None:
    """Define the arguments and handler of `notelith compact`."""
    parser.epilog = (
        "Reads go on, and writes wait. It needs room for a copy of the data. After a purge or a "
        "forget it also clears the query log and makes the keyword index again."
    )
    parser.runs(_compact)


def _compact(session: Session, args: Args) -> int:
    reply = session.call("CompactStore", api.CompactStoreRequest(), api.CompactStoreResponse)
    before, after = (f"{size / 2**20:,.1f}" for size in (reply.bytes_before, reply.bytes_after))
    lines = [f"compacted from {before} to {after} MiB (revision {reply.revision})"]
    if reply.after_purge and not reply.unfinished:
        lines.append("erased what purges had left, and cleared the query log")
    session.out.result(reply, [*lines, *reply.unfinished])
    return 1 if reply.unfinished else 0
