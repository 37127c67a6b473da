"""When a pass would delete so much that it is more likely an accident than meant."""

from notelith.folders.ledger import Ledger
from notelith.folders.survey import Survey

FLAG = "--allow-deletes"
MOST_DELETES = 20
# One in this many.
LARGEST_SHARE = 4


def too_many(deletes: int, total: int) -> bool:
    return deletes > MOST_DELETES and deletes * LARGEST_SHARE > total


def looks_unmounted(survey: Survey, ledger: Ledger) -> bool:
    """A disk that is not mounted leaves another folder, with no notes, at the same path."""
    return not survey.stamps and survey.root != ledger.root
