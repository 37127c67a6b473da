"""What the changes to many notes share: all or none of the notes, one report, and a diff."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from notelith import _native
from notelith.core.errors import NotelithError, Reason
from notelith.engine.change import Change
from notelith.engine.view import note_bytes
from notelith.markdown.document import Document, refusals_about
from notelith.schema.catalog import Catalog
from notelith.services.note.writes import check_unlocked
from notelith.services.schema.validation import catalog_of, judge
from notelith.store.tables import Source, Version
from notelith.v1.finding_pb2 import Finding
from notelith.v1.note_service_pb2 import FailedFile, ImportNotesResponse, Rewrite

_LISTED = 1_000
_DIFF_BYTES = 2 << 20
_NOTES_AT_ONCE = 2_000
_NAMED_FAILURES = 3


class Rewriter:
    """Changes notes of one source within a `Change`, and keeps those that it could not change."""

    def __init__(self, change: Change, source: Source, *, ignore_lock: bool) -> None:
        self.change, self.source, self.ignore_lock = change, source, ignore_lock
        self.notices: list[str] = []
        self._failures: dict[str, NotelithError] = {}
        # The notes that were found plainly valid as they were parsed, and under which schemas.
        self._passed: dict[int, Catalog] = {}

    def document(self, id: int) -> Document:
        """A note as it is now, to be edited."""
        change, note = self.change, self.change.note(id, content=True)
        rules, dialect = change.rules(self.source), self.source.dialect
        return Document(rules, note.path, note_bytes(note), change.time, dialect=dialect)

    def edit(self, ids: Sequence[int], edit: Callable[[Document], Document]) -> None:
        """Store what `edit` makes of each note. A note for which it raises counts as a failure."""
        for at in range(0, len(ids), _NOTES_AT_ONCE):
            puts = []
            for id in ids[at : at + _NOTES_AT_ONCE]:
                self.change.call.check_deadline()
                before = self.document(id)
                try:
                    with refusals_about(before.path):
                        data = edit(before).data
                        if data != before.data:
                            check_unlocked(self.change.note(id), self.ignore_lock)
                            puts.append((id, self.change.draft(self.source, before.path, data)))
                except NotelithError as error:
                    self.fail(before.path, error)
            if puts:
                self.change.apply(puts)
            for id, _ in puts:
                self._passed.pop(id, None)

    def store(self, batch: _native.Batch) -> None:
        """Store new texts as an import does, parsing them across cores."""
        change, catalog = self.change, catalog_of(self.change, self.source)
        batch.draft(change.rules(self.source), change.time, catalog.sieves)
        stored = change.store_batch(batch, ())
        self._passed |= dict.fromkeys(stored.ids, catalog)
        for id in stored.suspects:
            del self._passed[id]
        for file in ImportNotesResponse.FromString(stored.reply).failed:
            self.fail(file.path, NotelithError(Reason[file.error_reason], file.reason))

    def fail(self, path: str, error: NotelithError) -> None:
        """Record that a note could not be changed. An error not about the note is raised."""
        if error.reason in (
            Reason.INVALID_ARGUMENT,
            Reason.DEADLINE_EXCEEDED,
            Reason.STORE_DAMAGED,
        ):
            raise error
        self._failures.setdefault(path, error)

    def report(
        self,
        *,
        skip_failures: bool,
        with_diff: bool,
        validate: Callable[[Sequence[int]], Iterable[Finding]] | None = None,
    ) -> Rewrite:
        """Validate the changed notes and describe the change, or raise if it may not be kept."""
        if self._failures and not skip_failures:
            raise self._refusal()
        change = self.change
        ids = list(dict.fromkeys(change.entry.ids))
        versions = filter(None, map(change.snapshot.version, ids[:_LISTED]))
        skipped = (
            FailedFile(path=path, reason=_cause(path, error), error_reason=error.reason.name)
            for path, error in self._failures.items()
        )
        report = Rewrite(
            changed_count=len(ids),
            paths=[version.path for version in versions],
            skipped_count=len(self._failures),
            skipped=islice(skipped, _LISTED),
            findings=islice((validate or self._judge)(ids), _LISTED),
            notices=self.notices,
        )
        if with_diff:
            report.diff, report.diff_truncated = self._diff(ids)
        return report

    def _judge(self, ids: Sequence[int]) -> list[Finding]:
        catalog = catalog_of(self.change, self.source)
        return judge(self.change, [id for id in ids if self._passed.get(id) is not catalog])

    def _refusal(self) -> NotelithError:
        number, (path, first) = len(self._failures), next(iter(self._failures.items()))
        some = islice(self._failures.items(), _NAMED_FAILURES)
        causes = "; ".join(f"{own}: {_cause(own, error)}" for own, error in some)
        notes = "1 note" if number == 1 else f"{number:,} notes"
        message = (
            f"nothing was changed, since {notes} cannot be ({causes}"
            f"{'; …' * (number > _NAMED_FAILURES)}). Skip failures to change the others"
        )
        return NotelithError(first.reason, message, path=path, failure_count=number)

    def _diff(self, ids: Sequence[int]) -> tuple[str, bool]:
        snapshot, parts, size = self.change.snapshot, list[str](), 0

        def side(version: Version | None) -> tuple[str, str]:
            if version is None or version.deleted:
                return "", "/dev/null"
            return _native.readable(snapshot.text(version)), version.path

        for id in ids:
            old, old_label = side(snapshot.version(id, self.change.revision - 1))
            new, new_label = side(snapshot.version(id))
            part = _native.unified_diff(old, new, old_label, new_label)
            if (size := size + len(part.encode())) > _DIFF_BYTES:
                return "".join(parts), True
            parts.append(part)
        return "".join(parts), False


def _cause(path: str, error: NotelithError) -> str:
    return error.message.removeprefix(f"{path}: ").replace(f"{path} says", "it says", 1)
