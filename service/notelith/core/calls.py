"""What a layer needs to know of the call that it serves."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from notelith.core.errors import NotelithError, Reason


class Grant(NamedTuple):
    """What a token allows. An empty list is no limit."""

    name: str
    # A `Role`.
    role: int
    sources: tuple[str, ...]
    lanes: tuple[str, ...]

    @property
    def scope(self) -> tuple[tuple[str, ...], tuple[str, ...]] | None:
        return (self.sources, self.lanes) if self.sources or self.lanes else None


@dataclass(slots=True)
class Call:
    # Who history says made a change.
    actor: str = ""
    # The caller is the owner and on this machine, and so may name a pack for one call.
    local: bool = False
    # By `time.time()`. Work stops soon after it.
    deadline: float | None = None
    # How many records a read may fetch before it gives up with `TooLong`. None is no bound.
    budget: int | None = None
    # None is the store's owner, or anybody at all where the store has no tokens.
    grant: Grant | None = None

    @property
    def is_scoped(self) -> bool:
        return bool(self.grant and self.grant.scope)

    @property
    def has_all_lanes(self) -> bool:
        return not (self.grant and self.grant.lanes)

    def has_lane(self, lane: str) -> bool:
        return not (self.grant and self.grant.lanes) or lane in self.grant.lanes

    def reaches(self, source: str) -> bool:
        return not (self.grant and self.grant.sources) or source in self.grant.sources

    def check_deadline(self) -> None:
        """For a loop whose turns may be long. Cancelling a call ends its time."""
        if self.deadline is not None and time.time() > self.deadline:
            raise NotelithError(Reason.DEADLINE_EXCEEDED, "the deadline passed")


class TooLong(Exception):
    """A read passed its budget. It changed nothing, and can be run again where it blocks nobody."""
