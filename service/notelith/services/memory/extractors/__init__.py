"""The extractors that need no model. Each is a module named in the pack's `profiles`.

One has `extract(memory, episode)`, which depends only on the episode and the pack, so that deriving
again gives the same. One for a file format also has `read(data)`, which gives the file's events.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from notelith.core import limits
from notelith.core.errors import NotelithError, invalid
from notelith.schema.ontology import Ontology
from notelith.services.memory.episodes import Candidate, Episode
from notelith.services.memory.extractors import english
from notelith.services.memory.layout import Memory, tidy
from notelith.v1 import memory_service_pb2 as api

_NAME_CHARACTERS = 200
_READERS = {
    api.EVENT_FORMAT_EMAIL: "email",
    api.EVENT_FORMAT_CALENDAR: "calendar",
    api.EVENT_FORMAT_MARKDOWN: "markdown",
}


class RawEvent(NamedTuple):
    """One event of a file, with the id and time that the file gives it."""

    text: str
    id: str = ""
    time: int | None = None
    thread: str = ""
    # The calendars that a message carries.
    invitations: Sequence[bytes] = ()


@cache
def _module(name: str) -> Any:
    return import_module(f"{__name__}.{name}")


def read_file(event: api.Event) -> tuple[str, list[RawEvent]]:
    """The extractor for the event's format, and the events in its data."""
    if event.format not in _READERS:
        raise invalid("format", "must be email, calendar or markdown, to say what data holds")
    parts = list(_module(_READERS[event.format]).read(event.data))
    limits.check("ingest_batch_events", len(parts), "the number of events in the file")
    return _READERS[event.format], parts


def invited_to(messages: Sequence[RawEvent]) -> list[RawEvent]:
    """The items of the calendars that messages carry. An unreadable one gives none."""
    found: list[RawEvent] = []
    for data in (data for message in messages for data in message.invitations):
        with suppress(NotelithError):
            found += _module("calendar").read(data)
    return found


def extract(memory: Memory, episode: Episode) -> tuple[str, list[Candidate]]:
    """The name of the extractor that the episode's profile has, and its candidates."""
    ontology = memory.ontology
    name = ontology.extractors[episode.profile]
    # A calendar's item loses only the lines that named whoever was forgotten.
    if (
        not name
        or (episode.redacted and name != "calendar")
        or ontology.kinds["event"] not in ontology.extractable
    ):
        return name, []
    return name, list(_module(name).extract(memory, episode))


class Party(NamedTuple):
    """Somebody in a message or a calendar. They are their address, whatever name comes with it."""

    name: str
    key: str

    def fields(self, role: str) -> Candidate:
        """The keys of a candidate that has them as its `entity`, `subject` or `object`."""
        return {role: self.name, f"{role}_key": self.key}


def party(ontology: Ontology, name: str, address: str, quote: str) -> tuple[Party, list[Candidate]]:
    """Return the party with this name and address, and candidates about both."""
    roles, name, address = ontology.parties, tidy(name)[:_NAME_CHARACTERS], address.lower()
    name = name if name and name.lower() != address else address
    # A service sends many people's mail from one address.
    is_shared = name != address and english.pattern("shared_address").search(
        re.sub("[+._]", " ", address.partition("@")[0])
    )
    who = Party(name, f"{address} {name.lower()}" if is_shared else address)
    found: list[Candidate] = [{"entity": address, "kind": roles["address"]}]
    if who.name != address:
        found += [
            {
                **who.fields("entity"),
                "kind": roles["person"],
                "alias": "" if is_shared else address,
            },
            {**who.fields("subject"), "slot": roles["slot"], "value": address},
            {"subject": address, "relation": roles["relation"], **who.fields("object")},
        ]
    return who, [each | {"quote": quote} for each in found]
