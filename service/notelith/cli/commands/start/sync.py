"""`sync`, and the folder options and helpers that `init`, `serve` and `mcp` share with it."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from notelith.cli.arguments import Args, UsageError, file_path
from notelith.cli.commands.start import notices
from notelith.cli.json_output import Document
from notelith.cli.output import Output, count, finding_line
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.cli.terminal import Progress
from notelith.cli.text_output import first_of, outcome, warning_line
from notelith.core.errors import Reason
from notelith.folders import guard
from notelith.folders.ledger import LEDGERS
from notelith.folders.locks import PATIENCE_SECONDS
from notelith.folders.recognition import ADOPT_FLAG
from notelith.folders.report import Did, Report, Skipped, Step
from notelith.folders.survey import real_folder
from notelith.folders.sync import Pairing

_TO_NOTES = (Did.CREATED, Did.UPDATED, Did.MOVED, Did.DELETED)
_CLASH_ADVICE = (
    "To settle a clash, --watch keeps both. --overwrite takes the file, and deletes the notes that "
    "have none."
)
_FILE_WORDS = {
    Did.WRITTEN: "wrote the file",
    Did.RENAMED: "renamed the file",
    Did.REMOVED: "removed the file",
}


def define_sync(parser: Parser) -> None:
    """Define the arguments and handler of `notelith sync`."""
    parser.epilog = (
        "Without --watch, no file is changed, and what was changed in the store is left there. "
        "With it, changes go both ways until Ctrl-C or SIGTERM, and --json prints a line a pass."
    )
    parser.add_argument("dir", metavar="DIR", type=file_path, help="a folder of notes")
    parser.add_argument("--watch", action="store_true", help="bind the folder, and keep it in sync")
    parser.add_argument(
        "--strict", action="store_true", help="refuse each note that departs from its schema"
    )
    parser.add_argument("--dry-run", action="store_true", help="report, and change nothing")
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="let the folder win, deleting notes that have no file",
    )
    add_folder_options(parser)
    parser.runs(_sync)


def add_folder_options(parser: Parser) -> None:
    """Add the flags that allow mass deletions and that change a source's folder."""
    parser.add_argument(
        guard.FLAG,
        action="store_true",
        help=f"even over {guard.MOST_DELETES} notes and 1/{guard.LARGEST_SHARE} of the source",
    )
    parser.add_argument(
        ADOPT_FLAG,
        action="store_true",
        help="make DIR the source's folder in place of another, keeping the notes of both",
    )


def check_folder_options(args: Args) -> None:
    """Check an optional DIR, and reject the flags of `add_folder_options` without one."""
    if args.dir:
        real_folder(args.dir)
    elif args.allow_deletes or args.adopt:
        raise UsageError(f"{guard.FLAG if args.allow_deletes else ADOPT_FLAG} needs a DIR")


def _sync(session: Session, args: Args) -> int:
    if args.watch and (args.dry_run or args.overwrite):
        raise UsageError("--watch goes with neither --dry-run nor --overwrite")
    pairing = open_pairing(session, args.dir, strict=args.strict, adopt=args.adopt)
    if args.allow_deletes and not args.dry_run and pairing.lift_guard():
        said = f"the process that has bound {pairing.root} has made the deletions that it held"
        session.out.result({"held": []}, [said])
        return 0
    with pairing:
        if args.watch:
            _watch(pairing, session.out, allow_deletes=args.allow_deletes)
            return 0
        report = pairing.sync(
            overwrite=args.overwrite,
            allow_deletes=args.allow_deletes,
            dry_run=args.dry_run,
            progress=show_progress,
        )
    out = session.out
    out.remarks(notices.skipped_lines(_skipped(report)))
    out.remarks(_news(report, session.source))
    out.remarks(_standing(report))
    if any(file.error_reason == Reason.STALE_ETAG.name for file in report.failed.values()):
        out.remarks([_CLASH_ADVICE])
    steps = [_step_line(step) for step in report.steps] if args.dry_run else []
    summary = outcome(_summary(report), report.revision, dry_run=args.dry_run)
    out.result(_document(report, steps=args.dry_run), [*steps, summary])
    return 1 if report.failed or report.held else 0


def open_pairing(
    session: Session,
    folder: Path,
    *,
    strict: bool = False,
    adopt: bool = False,
    patience: float = PATIENCE_SECONDS,
) -> Pairing:
    """Create the `Pairing` that syncs a folder with the session's source.

    Its ledger is kept in the store's folder, or with `--server` in the user's state folder.
    """
    # Before the store is opened, so that a mistyped folder leaves no store behind.
    real_folder(folder)
    if session.server:
        from platformdirs import user_state_path

        home = user_state_path("notelith", appauthor=False)
    else:
        home = session.store
    return Pairing(
        session.caller,
        folder,
        session.source,
        home / LEDGERS,
        strict=strict,
        adopt=adopt,
        patience=patience,
    )


@contextmanager
def show_progress(total: int) -> Iterator[Callable[[int], None]]:
    """Show a progress bar for `total` files, and yield the function that advances it."""
    with Progress(total, "files") as progress:
        yield progress.advance


def _watch(pairing: Pairing, out: Output, *, allow_deletes: bool) -> None:
    from notelith.folders.binding import Binding

    stop = threading.Event()

    def on_signal(number: int, _: object) -> None:
        # A second one does not wait for the pass in progress.
        signal.signal(number, signal.SIG_DFL)
        stop.set()

    before = {n: signal.signal(n, on_signal) for n in (signal.SIGINT, signal.SIGTERM)}
    try:
        binding = Binding(pairing, Narrator(out, pairing.mirror.source))
        binding.run(stop.is_set, allow_deletes=allow_deletes)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class Narrator:
    """Prints what each pass of `sync --watch` did. A lasting problem is printed only once."""

    def __init__(self, out: Output, source: str) -> None:
        self._out = out
        self._source = source
        self._told: set[str] | None = None

    def passed(self, report: Report) -> None:
        """Print a finished pass's changes and new problems, or a summary for the first pass."""
        standing = list(_standing(report))
        fresh = [line for line in standing if line not in (self._told or ())]
        if self._told is None:
            self._out.remarks(notices.skipped_lines(_skipped(report)))
        self._out.remarks(_news(report, self._source))
        for line in fresh:
            self._out.tell(line)
        if self._told is None:
            self._show(report, [outcome(_summary(report), report.revision, dry_run=False)])
        elif report.steps or fresh or report.new_dialect or report.suggested_dialect:
            self._show(report, list(first_of(list(map(_step_line, report.steps)), "change")))
        self._told = set(standing)

    def troubled(self, message: str) -> None:
        """Print an error that did not end the binding."""
        self._out.tell(f"notelith: {message}")

    def _show(self, report: Report, lines: list[str]) -> None:
        self._out.result(_document(report, steps=True, skipped_paths=self._told is None), lines)
        self._out.flush()


def _skipped(report: Report) -> Skipped:
    return Skipped(report.skipped, report.skipped_places)


def _news(report: Report, source: str) -> Iterator[str]:
    yield from notices.dialect_lines(report.new_dialect, report.suggested_dialect, source)
    left = [
        f"{path}: leaves the source, as its file is now skipped: {why}"
        for path, why in report.left_source.items()
    ]
    yield from first_of(left, "note")
    yield from first_of([warning_line(warning) for warning in report.warnings], "warning")
    yield from first_of([finding_line(finding) for finding in report.findings], "finding")
    for step in report.steps:
        if step.kind is Did.CONFLICTED:
            yield f"{step.origin}: clash: the other version is kept as {step.path}"


def _standing(report: Report) -> Iterator[str]:
    kept = [f"{path}: kept: the store's version is in no file" for path in report.kept]
    yield from first_of(kept, "kept note")
    yield from ["`sync --watch` writes the store's changes to the files."] * bool(kept)
    yield from (f"{path}: failed: {file.reason}" for path, file in sorted(report.failed.items()))
    yield from (f"notelith: {why}" for why in report.held)


def _step_line(step: Step) -> str:
    if step.kind is Did.CONFLICTED:
        return f"wrote the conflict copy {step.path}"
    origin = step.origin and f" (from {step.origin})"
    return f"{_FILE_WORDS.get(step.kind, step.kind)} {step.path}{origin}"


def _summary(report: Report) -> str:
    done = report.counts()
    counts = {kind.value: done[kind] for kind in _TO_NOTES} | {
        "unchanged": report.unchanged,
        "skipped": report.skipped,
        "failed": len(report.failed),
    }
    parts = [f"{number:,} {word}" for word, number in counts.items()]
    parts += [f"{count(done[kind], 'file')} {kind}" for kind in _FILE_WORDS if done[kind]]
    return ", ".join(parts)


def _document(report: Report, *, steps: bool, skipped_paths: bool = True) -> Document:
    done = report.counts()
    document: Document = {
        "revision": report.revision,
        **{kind.value: done[kind] for kind in Did},
        "unchanged": report.unchanged,
        **notices.skipped_document(_skipped(report), with_paths=skipped_paths),
        **notices.dialect_document(report.new_dialect, report.suggested_dialect),
        "left_source": [{"path": path, "reason": why} for path, why in report.left_source.items()],
        "kept": report.kept,
        "failed": [
            {"path": path, "reason": file.reason, "error_reason": file.error_reason.lower()}
            for path, file in sorted(report.failed.items())
        ],
        "findings": report.findings,
        "warnings": report.warnings,
        "held": report.held,
    }
    if steps:
        document["steps"] = [step._asdict() for step in report.steps]
    return document
