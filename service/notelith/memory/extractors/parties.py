"""The people that a message or an invitation names."""

from notelith.memory.episodes import Candidate
from notelith.memory.layout import tidy
from notelith.schema.ontology import Ontology


def party(ontology: Ontology, name: str, address: str, quote: str) -> tuple[str, list[Candidate]]:
    """The entity that stands for a person, or else for their address, and what is known of both."""
    roles, name, address = ontology.parties, tidy(name), address.lower()
    found: list[Candidate] = [{"entity": address, "kind": roles["address"]}]
    if name and name.lower() != address:
        found += [
            {"entity": name, "kind": roles["person"]},
            {"subject": name, "slot": roles["slot"], "value": address},
            {"subject": address, "relation": roles["relation"], "object": name},
        ]
    return found[-1].get("object", address), [each | {"quote": quote} for each in found]
