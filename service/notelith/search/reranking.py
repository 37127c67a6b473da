"""Ordering the best hits again with a cross-encoder."""

from collections.abc import Sequence

from notelith import _native
from notelith.engine.view import View
from notelith.model import limits
from notelith.search import following, models
from notelith.v1.search_service_pb2 import SearchHit

# The model's scores are spread from nothing to this, and added to the first ones.
_WEIGHT = 2.0


def rerank(
    view: View, model_name: str, query: str, hits: Sequence[SearchHit], found: list[_native.Hit]
) -> None:
    """Add to the scores of the first hits, which `found` describes. They stay above the rest."""
    model = models.load(model_name)
    logits = []
    for hit, match in zip(hits[: limits.RERANKED_HITS], found, strict=False):
        following.check_deadline(view.call)
        logits.append(float(model.relevance(query, _readings(view, hit, match)).mean()))
    least, most = min(logits, default=0.0), max(logits, default=0.0)
    for hit, logit in zip(hits, logits, strict=False):
        hit.parts.rerank = _WEIGHT * ((logit - least) / (most - least) if most > least else 1.0)
        hit.score += hit.parts.rerank


def _readings(view: View, hit: SearchHit, match: _native.Hit) -> list[str]:
    """The hit alone, and beside its neighbour, which may hold what it leaves unsaid."""
    if hit.HasField("observation"):
        return [f"{hit.title}: {hit.observation.content}"]
    own = _native.passages(view.graph, match.id)[match.ordinal]
    beside = _native.passages(view.graph, match.neighbour)[:1] if match.neighbour else []
    return [own, *(f"{own}\n{text}" for text in beside)]
