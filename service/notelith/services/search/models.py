"""Loading and running embedding and reranking models, from the hub or a local folder."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer, Truncation

from notelith import _native
from notelith.core import limits
from notelith.core.errors import NotelithError
from notelith.engine.view import View
from notelith.services.search import index_state, model_files
from notelith.services.search.model_files import unavailable
from notelith.v1.search_service_pb2 import SearchHit

Floats = NDArray[np.float32]

# For an embedding model that does not say how many tokens it was trained on.
_USUAL_TOKENS = 256
_MOST_TOKENS = 512
# The prefixes of a query and of a passage, for families that are trained on them and whose files
# do not say so.
_KNOWN_PREFIXES = {
    r"\be5-(?!.*instruct)": ("query: ", "passage: "),
    r"\bnomic-embed-text": ("search_query: ", "search_document: "),
    r"\bbge-\w+-en\b": ("Represent this sentence for searching relevant passages: ", ""),
}
# Each takes the states of a text's tokens. They go by sentence-transformers' names.
_POOLINGS: dict[str, Callable[[Floats], Any]] = {
    "cls": lambda states: states[0],
    "max": lambda states: states.max(axis=0),
    "mean": lambda states: states.mean(axis=0),
    "mean_sqrt_len": lambda states: states.sum(axis=0) / np.sqrt(len(states)),
    "weightedmean": lambda states: np.average(states, 0, np.arange(1, len(states) + 1)),
    "lasttoken": lambda states: states[-1],
}

# Reranking scores are scaled from 0 to this, and added to the first-stage scores.
_WEIGHT = 2.0


class Model:
    """An embedding model or cross-encoder, run on the CPU by ONNX Runtime."""

    def __init__(self, name: str) -> None:
        folder, weights = model_files.weights_of(name)
        config = model_files.settings(folder, "config.json")
        is_classifier = "Classification" in str(config.get("architectures"))
        stated = model_files.settings(folder, "sentence_bert_config.json").get("max_seq_length")
        usual = _MOST_TOKENS if is_classifier else _USUAL_TOKENS
        self._most_tokens = min(
            stated or usual, config.get("max_position_embeddings", usual), _MOST_TOKENS
        )
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding, tokenizer.truncation = None, Truncation(self._most_tokens)
        self._tokenizer = tokenizer.compile()
        self._poolings = _poolings(folder)
        self._prefixes = _prefixes(folder, f"{name} {config.get('_name_or_path', '')}")
        self._layers = [_dense(folder / module) for module in model_files.modules(folder, "Dense")]
        with weights.open("rb") as data:
            # Other weights or settings under one name make vectors that do not compare.
            digest = hashlib.file_digest(data, "sha256")
        if (own := (self._poolings, self._prefixes, len(self._layers))) != (["mean"], ("", ""), 0):
            digest.update(repr(own).encode())
        self.name, self.identity = name, digest.hexdigest()[:16]
        self._session = _session(weights, config)
        self._inputs = [declared.name for declared in self._session.get_inputs()]

    def embed(self, texts: Sequence[str], *, as_query: bool = False) -> Floats:
        """Return one unit-length embedding for each text, as the rows of a matrix.

        A text that is too long for the model gets the mean of its parts.
        """
        prefix, rows = self._prefixes[0 if as_query else 1], []
        for text in texts:
            parts = [*self._parts(prefix, text)]
            vectors = map(self._pooled, self._run([prefix + part for part in parts]))
            rows.append(_unit(np.average([*vectors], 0, [len(part) + 1 for part in parts])))
        return np.stack(rows).astype(np.float32)

    def _parts(self, prefix: str, text: str) -> Iterator[str]:
        if len(text) < 2 or len(self._tokenizer.encode(prefix + text).ids) < self._most_tokens:
            yield text
            return
        half = len(text) // 2
        cut = space if (space := text.find(" ", half, half + half // 2)) > 0 else half
        yield from self._parts(prefix, text[:cut])
        yield from self._parts(prefix, text[cut:])

    def _pooled(self, states: Floats) -> Floats:
        if states.ndim == 2:
            states = np.concatenate([_POOLINGS[mode](states) for mode in self._poolings])
            for layer in self._layers:
                states = layer(states)
        if len(states) == 1:
            raise unavailable(self.name, "it gives scores, not embeddings")
        return _unit(states)

    def relevance(self, query: str, texts: Sequence[str]) -> Floats:
        """A cross-encoder's logit for each text."""
        logits = list(self._run([(query, text) for text in texts]))
        if any(logit.shape != (1,) for logit in logits):
            raise unavailable(self.name, "it is not a cross-encoder with one score")
        return np.concatenate(logits)

    def _run(self, inputs: Sequence[str | tuple[str, str]]) -> Iterator[Floats]:
        """Run inputs singly, since int8 rounding would make results depend on the batch."""
        for item in inputs:
            tokens = self._tokenizer.encode(item)
            columns = {
                "input_ids": tokens.ids,
                "attention_mask": tokens.attention_mask,
                "token_type_ids": tokens.type_ids,
            }
            try:
                feed = {name: np.array([columns[name]], np.int64) for name in self._inputs}
                output = self._session.run(None, feed)[0][0]
            except Exception as error:
                raise unavailable(self.name, error) from error
            yield output


@lru_cache(maxsize=4)
def load(name: str) -> Model:
    """Load and cache a model, by hub name or absolute path. Raises `MODEL_UNAVAILABLE`."""
    try:
        return Model(name)
    except NotelithError:
        raise
    except Exception as error:
        # These libraries raise classes of their own, and some the bare `Exception`.
        raise unavailable(name, error) from error


def _unit(vector: Any) -> Floats:
    found: Floats = vector / max(float(np.linalg.norm(vector)), 1e-12)
    return found


def _poolings(folder: Path) -> list[str]:
    """The model's ways of pooling, from either form that sentence-transformers has written."""
    module = next(iter(model_files.modules(folder, "Pooling")), model_files.POOLING)
    config = model_files.settings(folder, f"{module}/config.json")
    named = config.get("pooling_mode") or [
        key.removeprefix("pooling_mode_")
        for key in config
        if config[key] is True and "_mode_" in key
    ]
    modes = [
        re.sub("_tokens?$", "", mode) for mode in ([named] if isinstance(named, str) else named)
    ]
    for unknown in {*modes} - _POOLINGS.keys():
        raise ValueError(f"its pooling `{unknown}` is not one of {', '.join(_POOLINGS)}")
    return modes or ["mean"]


def _prefixes(folder: Path, names: str) -> tuple[str, str]:
    prompts = model_files.settings(folder, "config_sentence_transformers.json").get("prompts") or {}
    if any(prompts.values()):
        return prompts.get("query", ""), prompts.get("document") or prompts.get("passage", "")
    known = (pair for family, pair in _KNOWN_PREFIXES.items() if re.search(family, names.lower()))
    return next(known, ("", ""))


def _dense(folder: Path) -> Callable[[Floats], Floats]:
    weights = load_file(folder / "model.safetensors")
    function = model_files.settings(folder, "config.json").get("activation_function", "Tanh")
    known: dict[str, Callable[[Any], Floats]] = {"Tanh": np.tanh, "Identity": np.asarray}
    if (activate := known.get(function.rpartition(".")[2])) is None:
        raise ValueError(f"its dense layer has the activation {function}, which is not supported")
    return lambda vector: activate(
        weights["linear.weight"] @ vector + weights.get("linear.bias", 0)
    )


def _session(weights: Path, config: dict[str, Any]) -> Any:
    graph: str | bytes = str(weights)
    if weights.suffix == ".safetensors":
        from notelith.services.search import bert

        graph = bert.convert(weights, config)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    # Idle threads would spin on cores that the server's other processes need.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def rerank(
    view: View, model_name: str, query: str, hits: Sequence[SearchHit], found: list[_native.Hit]
) -> None:
    """Add a cross-encoder's scores to the first hits, which so stay above the rest."""
    model = load(model_name)
    logits = []
    for hit, match in zip(hits[: limits.RERANKED_HITS], found, strict=False):
        index_state.check_deadline(view.call)
        logits.append(float(model.relevance(query, _readings(view, hit, match)).mean()))
    least, most = min(logits, default=0.0), max(logits, default=0.0)
    for hit, logit in zip(hits, logits, strict=False):
        hit.parts.rerank = _WEIGHT * ((logit - least) / (most - least) if most > least else 1.0)
        hit.score += hit.parts.rerank


def _readings(view: View, hit: SearchHit, match: _native.Hit) -> list[str]:
    """The texts to score for a hit: its passage alone, and with its neighbour's for context."""
    if hit.HasField("observation"):
        return [f"{hit.title}: {hit.observation.content}"]
    own = _native.passages(view.graph, match.id)[match.ordinal]
    beside = _native.passages(view.graph, match.neighbour)[:1] if match.neighbour else []
    return [own, *(f"{own}\n{text}" for text in beside)]
