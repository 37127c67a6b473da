"""The way in to all that needs a model."""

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
    chosen = source.embedding_model or os.environ.get("NOTELITH_EMBEDDING_MODEL")
    return chosen or DEFAULT_EMBEDDING_MODEL


def rerank_model(source: Source) -> str:
    return source.rerank_model or os.environ.get("NOTELITH_RERANK_MODEL") or DEFAULT_RERANK_MODEL


@cache
def installed() -> bool:
    return all(find_spec(name) for name in _PACKAGES)


def check_installed(purpose: str) -> None:
    if not installed():
        message = f"{purpose} needs an extra: pip install 'notelith[semantic]'"
        raise NotelithError(Reason.MODEL_UNAVAILABLE, message)


def require(view: View, purpose: str) -> None:
    """Refuse without the extra, and keep models out of a process that answers within budgets."""
    check_installed(purpose)
    if view.call.budget is not None:
        raise TooLong
