"""Checks for the optional `semantic` dependencies, and the choice of each source's models."""

import os
from functools import cache
from importlib.util import find_spec

from notelith.core.calls import TooLong
from notelith.core.errors import NotelithError, Reason
from notelith.engine.view import View
from notelith.store.tables import Source

DEFAULT_EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_RERANK_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"

_PACKAGES = ("huggingface_hub", "numpy", "onnx", "onnxruntime", "safetensors", "tokenizers")


def embedding_model(source: Source) -> str:
    """The name of the embedding model: the source's, the environment's or the default."""
    chosen = source.embedding_model or os.environ.get("NOTELITH_EMBEDDING_MODEL")
    return chosen or DEFAULT_EMBEDDING_MODEL


def rerank_model(source: Source) -> str:
    """The name of the reranking model: the source's, the environment's or the default."""
    return source.rerank_model or os.environ.get("NOTELITH_RERANK_MODEL") or DEFAULT_RERANK_MODEL


@cache
def installed() -> bool:
    """Whether the `semantic` extra's packages are installed, without importing them."""
    return all(find_spec(name) for name in _PACKAGES)


def check_installed(purpose: str) -> None:
    """Raise `MODEL_UNAVAILABLE`, naming `purpose`, if the extra is not installed."""
    if not installed():
        message = f"{purpose} needs an extra: pip install 'notelith[semantic]'"
        raise NotelithError(Reason.MODEL_UNAVAILABLE, message)


def require(view: View, purpose: str) -> None:
    """Check that the extra is installed and that a model may run here.

    A call with a work budget raises `TooLong`, which keeps models out of the processes that answer
    such calls.
    """
    check_installed(purpose)
    if view.call.budget is not None:
        raise TooLong
