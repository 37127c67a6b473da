"""What extractors are offered, and what is accepted of them."""

from notelith.engine.view import View
from notelith.services.memory.layout import Memory
from notelith.v1 import memory_service_pb2 as api


def get_vocabulary(view: View, request: api.GetVocabularyRequest) -> api.GetVocabularyResponse:
    ontology = Memory.to_come(view, request.source).ontology

    def terms(relations: list[str]) -> api.Terms:
        kinds, slots = ontology.entity_kinds, ontology.writable
        return api.Terms(entity_kinds=[*kinds], slots=[*slots], relations=relations)

    reply = api.GetVocabularyResponse(
        pack=ontology.pack.identity,
        offered=terms(ontology.offered_relations),
        accepted=terms(ontology.accepted_relations),
        object_kinds=[*ontology.kinds.values()],
        lanes=[*ontology.speakers],
        profiles=[*ontology.extractors],
        categories=[*ontology.categories],
        tags=[*ontology.tags],
        extractable_types=[t for t in ontology.extractable if t not in ontology.own_types],
        enrichable_types=[*ontology.enrichable],
        chat_profile=ontology.profile_for("phrases"),
        revision=view.revision,
    )
    for name in ontology.slots:
        singular, writable = ontology.is_singular(name), name in ontology.writable
        reply.slots.add(name=name, singular=singular, writable=writable)
    for name, relation in ontology.relations.items():
        reply.relations.add(
            name=name, group=ontology.groups[name], sub_kinds=relation.get("sub_kinds", ())
        )
    return reply
