"""The context of a call: who makes it, what they may access, and its deadline."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from notelith.core.errors import NotelithError, Reason


class Grant(NamedTuple):
    """The permissions of a token. Empty `sources` or `lanes` means all of them."""

    name: str
    # A `Role`.
    role: int
    sources: tuple[str, ...]
    lanes: tuple[str, ...]

    @property
    def scope(self) -> tuple[tuple[str, ...], tuple[str, ...]] | None:
        """The sources and lanes that the token is limited to, or None if it is unrestricted."""
        return (self.sources, self.lanes) if self.sources or self.lanes else None


class Trace(NamedTuple):
    """What ties a call's log records to its caller's. The last two are W3C trace context."""

    request_id: str = ""
    trace_id: str = ""
    span_id: str = ""

    def fields(self) -> dict[str, str]:
        """Return the ids that are known, as fields of a log record."""
        return {name: value for name, value in self._asdict().items() if value}


NO_TRACE = Trace()


@dataclass(slots=True)
class Call:
    """The context of one call, which every layer receives."""

    # The author that history records for a change.
    actor: str = ""
    # The caller is the owner and on this machine, and so may name a pack for one call.
    local: bool = False
    # By `time.time()`. Work stops soon after it.
    deadline: float | None = None
    # How many records a read may fetch before it gives up with `TooLong`. None is no bound.
    budget: int | None = None
    # None is the store's owner, or anybody at all where the store has no tokens.
    grant: Grant | None = None
    trace: Trace = NO_TRACE

    @property
    def is_scoped(self) -> bool:
        """Whether the token is limited to some sources or lanes."""
        return bool(self.grant and self.grant.scope)

    @property
    def has_all_lanes(self) -> bool:
        """Whether the caller may access every lane."""
        return not (self.grant and self.grant.lanes)

    def has_lane(self, lane: str) -> bool:
        """Return whether the caller may access this lane."""
        return not (self.grant and self.grant.lanes) or lane in self.grant.lanes

    def reaches(self, source: str) -> bool:
        """Return whether the caller may access this source."""
        return not (self.grant and self.grant.sources) or source in self.grant.sources

    def check_deadline(self) -> None:
        """Raise `DEADLINE_EXCEEDED` if the call timed out or was cancelled. Use in long loops."""
        if self.deadline is not None and time.time() > self.deadline:
            raise NotelithError(Reason.DEADLINE_EXCEEDED, "the deadline passed")


class TooLong(Exception):
    """Raised when a read exceeds its budget. It can safely be retried off the event loop."""
