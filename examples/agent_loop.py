"""An agent's loop around Notelith's memory.

    make run
    PYTHONPATH=clients/python/src .venv/bin/python examples/agent_loop.py [HOST:PORT]

It works in a source of its own, and `answer` stands where a language model would.
"""

import sys

import notelith_client
from notelith_client.v1 import agent_service_pb2 as agent
from notelith_client.v1.memory_service_pb2 import Event
from notelith_client.v1.schema_service_pb2 import UsePackRequest

SOURCE = "agent-demo"
TURNS = [
    "Hello! I live in Faro, and my sister Ana visits on Sundays.",
    "We use Jenkins for builds.",
    "I moved to Porto.",
    "We use Drone instead of Jenkins for builds.",
    "Where do I live?",
    "What runs the builds?",
]


def answer(said: str, memory: agent.RecallResponse) -> str:
    """A model would be given `memory.markdown` and what was said."""
    if not said.endswith("?"):
        return "Noted."
    known = [note.content for note in memory.notes]
    known += [f"{fact.slot or fact.relation} {fact.value}" for fact in memory.facts]
    return f"From memory: {known[0]}" if known else "I do not know."


def evolve(client: notelith_client.Client) -> None:
    request = agent.EvolveRequest(source=SOURCE, min_confidence=0.8)
    if proposals := client.agent.Evolve(request).proposals:
        client.agent.ApplyProposals(agent.ApplyProposalsRequest(source=SOURCE, proposals=proposals))
    for proposal in proposals:
        print(f"  evolved: {proposal.reason}")


def main() -> None:
    with notelith_client.connect(*sys.argv[1:2], actor="demo") as client:
        client.schemas.UsePack(UsePackRequest(source=SOURCE, name="agent-memory"))
        for turn, said in enumerate(TURNS, 1):
            memory = client.agent.Recall(agent.RecallRequest(source=SOURCE, query=said))
            print(f"user:  {said}\nagent: {answer(said, memory)}")
            seen = client.agent.Observe(agent.ObserveRequest(source=SOURCE, event=Event(text=said)))
            for each in seen.remembered:
                print(f"  remembered as {each.note.category}: {each.note.content}")
            if turn % 2 == 0:
                evolve(client)

        # What the agent itself concludes goes in directly.
        note = agent.MemoryNote(
            content="Short answers suit this user.", context="Tone.", lane="agent"
        )
        reply = client.agent.Remember(agent.RememberRequest(source=SOURCE, note=note))
        print(f"  remembered {reply.note.id}, with {len(reply.flags)} flags")


if __name__ == "__main__":
    main()
