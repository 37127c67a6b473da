"""Reading the numbers in a request."""

from notelith.model import limits
from notelith.model.errors import invalid


def clamped(field: str, asked: int, default: int, limit: str) -> int:
    if asked < 0:
        raise invalid(field, f"is {asked}, and must not be negative")
    return min(asked or default, limits.ALL[limit])
