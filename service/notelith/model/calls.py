"""What a layer needs to know of the call that it serves."""

from dataclasses import dataclass


@dataclass(slots=True)
class Call:
    # Who history says made a change.
    actor: str = ""
    # The caller is known to be on this machine, and so may name a pack for one call.
    local: bool = False
    # By `time.time()`. Work stops soon after it.
    deadline: float | None = None
    # How many records a read may fetch before it gives up with `TooLong`. None is no bound.
    budget: int | None = None


class TooLong(Exception):
    """A read passed its budget. It changed nothing, and can be run again where it blocks nobody."""
