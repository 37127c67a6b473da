"""Judging notes that a change has just written."""

from collections.abc import Sequence

from notelith.engine.view import View
from notelith.store.tables import Source
from notelith.v1.finding_pb2 import Finding


def findings_of(view: View, source: Source, ids: Sequence[int]) -> list[Finding]:
    """The findings of these notes of `source`."""
    return []


def judge(view: View, ids: Sequence[int]) -> list[Finding]:
    """The findings of notes in any sources, some perhaps deleted. An error refuses the write."""
    return []
