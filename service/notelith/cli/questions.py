"""Asking the person at the terminal, if there is one."""

import sys
from collections.abc import Sequence

from notelith.cli.output import is_terminal, printable
from notelith.cli.session import Session


def can_ask(session: Session) -> bool:
    return not session.out.json and all(map(is_terminal, (sys.stdin, sys.stdout, sys.stderr)))


def choose(
    session: Session,
    question: str,
    answers: Sequence[str],
    default: str,
    unlisted: Sequence[str] = (),
) -> str | None:
    """Any start of an answer stands for it. None if the input has ended."""
    listed = "/".join(each.upper() if each == default else each for each in answers)
    while True:
        session.out.flush()
        print(f"{printable(question)} [{listed}] ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.buffer.readline()):
            session.out.tell("")
            return None
        typed = line.decode(errors="replace").strip().lower() or default
        fitting = [each for each in (*answers, *unlisted) if each.startswith(typed)]
        if len(fitting) == 1:
            return fitting[0]


def agrees(session: Session, question: str, *, default: bool) -> bool:
    """An input that has ended agrees to nothing."""
    return choose(session, question, ("yes", "no"), "yes" if default else "no") == "yes"
