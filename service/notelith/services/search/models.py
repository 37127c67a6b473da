"""Loading and running embedding and reranking models, from the hub or a local folder."""

import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from notelith import _native
from notelith.core import limits
from notelith.core.errors import NotelithError, Reason
from notelith.engine.view import View
from notelith.services.search import index_state
from notelith.v1.search_service_pb2 import SearchHit

Floats = NDArray[np.float32]

# The first that a model has is used. The int8 forms are about three times as fast.
_WEIGHTS = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
    "model.safetensors",
)
_POOLING = "1_Pooling/config.json"
_MAX_TOKENS = 256

# Reranking scores are scaled from 0 to this, and added to the first-stage scores.
_WEIGHT = 2.0


class Model:
    """An embedding model or cross-encoder, run on the CPU by ONNX Runtime."""

    def __init__(self, name: str) -> None:
        weights = _find(name, _WEIGHTS)
        folder = weights.parents[1] if weights.parent.name == "onnx" else weights.parent
        config = json.loads(_find(name, ["config.json"]).read_bytes())
        tokenizer = Tokenizer.from_file(_find(name, ["tokenizer.json"]))
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        pooling = json.loads(file.read_bytes()) if (file := folder / _POOLING).is_file() else {}
        self._first_token_pools = bool(pooling.get("pooling_mode_cls_token"))
        with weights.open("rb") as data:
            # Other weights under the same name make vectors that do not compare with the old ones.
            self.identity = hashlib.file_digest(data, "sha256").hexdigest()[:16]
        self.name = name
        self._session = _session(weights, config)
        self._inputs = [declared.name for declared in self._session.get_inputs()]

    def embed(self, texts: Sequence[str]) -> Floats:
        """Return one unit-length embedding for each text, as the rows of a matrix."""
        rows = []
        for states in self._run(texts):
            if states.ndim == 2:
                states = states[0] if self._first_token_pools else states.mean(axis=0)
            if len(states) == 1:
                raise unavailable(self.name, "it gives scores, not embeddings")
            rows.append(states / max(float(np.linalg.norm(states)), 1e-12))
        return np.stack(rows)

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


def unavailable(name: str, cause: object) -> NotelithError:
    """Build the `MODEL_UNAVAILABLE` error for a model."""
    first_line = str(cause).partition("\n")[0]
    return NotelithError(Reason.MODEL_UNAVAILABLE, f"cannot use the model {name}: {first_line}")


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


def _find(name: str, files: Sequence[str]) -> Path:
    """The first of `files` that the model has. The network is used only if none is here yet."""
    if Path(name).is_absolute():
        for file in files:
            if (path := Path(name, file)).is_file():
                return path
        problem = f"it has none of {', '.join(files)}"
        raise unavailable(name, problem if Path(name).is_dir() else "there is no such folder")

    from huggingface_hub import try_to_load_from_cache

    for file in files:
        if isinstance(cached := try_to_load_from_cache(name, file), str):
            return Path(cached)
    if files == _WEIGHTS:
        # The weights come last, so that a model whose weights are here is whole.
        _download(name, ["config.json"], required=True)
        _download(name, [_POOLING], required=False)
    found = _download(name, files, required=True)
    assert found
    return found


def _download(name: str, files: Sequence[str], *, required: bool) -> Path | None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    for file in files:
        try:
            return Path(hf_hub_download(name, file))
        except (EntryNotFoundError, HfHubHTTPError):
            continue
    if required:
        problem = f"the model hub cannot be reached, or has no {' or '.join(files)} for it"
        raise unavailable(name, problem)
    return None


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
