"""Terminal interaction: a progress bar and prompts, both on standard error."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from notelith.cli.output import is_terminal, printable
from notelith.cli.session import Session

_WIDEST_BAR = 40


class Progress:
    """A progress bar, drawn only on a terminal, and erased when its `with` block ends."""

    def __init__(self, total: int, unit: str) -> None:
        self._total = total
        self._unit = unit
        self._done = 0
        self._drawn = 0
        self._visible = total > 0 and is_terminal(sys.stderr)

    def __enter__(self) -> "Progress":
        self.advance(0)
        return self

    def __exit__(self, *_: object) -> None:
        if self._visible:
            self._draw(" " * self._drawn + "\r")

    def advance(self, steps: int) -> None:
        """Count `steps` more units as done, and redraw."""
        self._done = min(self._done + steps, self._total)
        if not self._visible:
            return
        total = f"{self._total:,}"
        figures = f"{self._done:>{len(total)},}/{total} {self._unit}"
        # A line that wraps could not be drawn over.
        width = max(0, min(_WIDEST_BAR, _columns() - len(figures) - 4))
        filled = width * self._done // self._total
        line = f"[{'#' * filled}{'.' * (width - filled)}] {figures}"
        self._drawn = len(line)
        self._draw(line)

    def _draw(self, line: str) -> None:
        with suppress(OSError):
            sys.stderr.write(f"\r{line}")
            sys.stderr.flush()


def _columns() -> int:
    try:
        return os.get_terminal_size(sys.stderr.fileno()).columns or 80
    except OSError:
        return 80


def can_ask(session: Session) -> bool:
    """Return whether prompting is possible: no `--json`, and all three streams are terminals."""
    return not session.out.json and all(map(is_terminal, (sys.stdin, sys.stdout, sys.stderr)))


def choose(
    session: Session,
    question: str,
    answers: Sequence[str],
    default: str,
    unlisted: Sequence[str] = (),
) -> str | None:
    """Prompt until an answer, or a unique prefix of one, is typed. None at end of input."""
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
    """Ask a yes-or-no question. End of input counts as no."""
    return choose(session, question, ("yes", "no"), "yes" if default else "no") == "yes"
