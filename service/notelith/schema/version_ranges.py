"""Ranges of versions as npm writes them, such as `^1.2`, `1.x` or `>=1.0 <3`."""


def is_in_range(version: str, wanted: str) -> bool:
    """Whether a pack's version is in a range. Raises `ValueError` if that is no range."""
    from semantic_version import NpmSpec, Version  # Few packs have a range.

    major, minor, patch = map(int, version.split("."))
    return Version(major=major, minor=minor, patch=patch) in NpmSpec(wanted)
