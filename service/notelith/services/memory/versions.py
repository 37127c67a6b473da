"""The versions of one calendar item. Each holds until the next, whatever order they arrive in."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from notelith.core.errors import NotelithError
from notelith.core.times import spelt
from notelith.services.memory import episodes, links
from notelith.services.memory.episodes import Candidate, Episode
from notelith.services.memory.layout import Memory
from notelith.services.memory.statements import CompanionDraft

Proposed = tuple[str, Sequence[Candidate]]
_EXTRACTOR = "calendar"


def item_of(memory: Memory, episode: Episode, drafted: CompanionDraft) -> tuple[str, str] | None:
    """The name and key of the calendar item that the event is a version of, if it is one."""
    if memory.ontology.extractors[episode.profile] != _EXTRACTOR:
        return None
    own = (each.candidate for each in drafted.statements if "of_item" in each.candidate)
    return next(((each["entity"], each["entity_key"]) for each in own if "entity" in each), None)


def stored(memory: Memory, item: int, episode: Episode) -> list[Episode]:
    """The other events of the episode's lane and profile that name the item."""
    found = []
    for id in links.naming_events(memory, [item]):
        with suppress(NotelithError):
            other = episodes.load(memory, id)
            is_alike = (other.lane, other.profile) == (episode.lane, episode.profile)
            found += [other] * (is_alike and other.id != episode.id)
    return found


def ends(versions: Iterable[Episode]) -> dict[str, int]:
    """For each version that a later one replaces, when that was (ms)."""
    from notelith.services.memory.extractors import calendar_items  # Slow to load.

    ranked = sorted(
        (item.identity, item.sequence, episode.time, episode.id)
        for episode in versions
        for item in calendar_items.items_in(episode.text)[:1]
        if not item.is_answer
    )
    found: dict[str, int] = {}
    for later, earlier in pairwise(reversed(ranked)):
        if later[0] == earlier[0]:
            found[earlier[3]] = min(later[2], found.get(later[3], later[2]))
    return found


def ended(proposed: Iterable[Proposed], episode: Episode, end: int | None) -> list[Proposed]:
    """A version's candidates, made to hold only until `end`, if there is one."""

    def limited(candidates: Sequence[Candidate], end: int) -> Iterator[Candidate]:
        for each in candidates:
            if "entity" in each:
                yield {key: value for key, value in each.items() if key != "retitles"}
            elif "of_item" not in each:
                yield each
            elif episode.time < end:
                yield each | {"valid_from": spelt(episode.time), "valid_to": spelt(end)}

    return [
        (by, [*limited(found, end)] if by == _EXTRACTOR and end is not None else found)
        for by, found in proposed
    ]
