"""A progress bar on standard error, drawn only on a terminal."""

import os
import sys
from contextlib import suppress

from notelith.cli.output import is_terminal

_WIDEST_BAR = 40


class Progress:
    """A context manager, which wipes the bar when the work ends in any way."""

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
