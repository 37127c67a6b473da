"""Finding a model's files, in a folder or on the model hub."""

import json
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from notelith.core.errors import NotelithError, Reason

log = logging.getLogger(__name__)

# The first that a model has is used. The int8 forms are about three times as fast.
_WEIGHTS = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
    "model.safetensors",
)
_REQUIRED = ("config.json", "tokenizer.json")
# How sentence-transformers runs the model. `modules.json` names the folders of more.
_SETTINGS = ("modules.json", "sentence_bert_config.json", "config_sentence_transformers.json")
POOLING = "1_Pooling"
# Lies beside a download that has all its files. Other tools fill the same cache with only theirs.
_WHOLE = ".notelith-whole"
_ABSENT = (401, 403, 404)


def unavailable(name: str, cause: object) -> NotelithError:
    """Build the `MODEL_UNAVAILABLE` error for a model."""
    first_line = str(cause).partition("\n")[0]
    return NotelithError(Reason.MODEL_UNAVAILABLE, f"cannot use the model {name}: {first_line}")


def weights_of(name: str) -> tuple[Path, Path]:
    """A model's folder and its weights. The network is used only until it is here whole."""
    folder = Path(name) if Path(name).is_absolute() else _fetched(name)
    if not folder.is_dir():
        raise unavailable(name, "there is no such folder")
    for file in _REQUIRED:
        if not (folder / file).is_file():
            raise unavailable(name, f"it has no {file}")
    if weights := _weights_in(folder):
        return folder, weights
    raise unavailable(name, f"it has none of {', '.join(_WEIGHTS)}")


def settings(folder: Path, file: str) -> Any:
    """One of a model's JSON files. It is empty if the model lacks it."""
    return json.loads(path.read_bytes()) if (path := folder / file).is_file() else {}


def modules(folder: Path, kind: str) -> list[str]:
    """The folders of the model's sentence-transformers modules of one kind, such as `Dense`."""
    return [e["path"] for e in settings(folder, _SETTINGS[0]) if e["type"].endswith(f".{kind}")]


def _weights_in(folder: Path) -> Path | None:
    return next((folder / file for file in _WEIGHTS if (folder / file).is_file()), None)


def _fetched(name: str) -> Path:
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(name, _REQUIRED[0])
    folder = Path(cached).parent if isinstance(cached, str) else None
    if folder and (folder / _WHOLE).exists():
        return folder
    try:
        return _download_all(name)
    except NotelithError as error:
        if not (folder and _weights_in(folder)):
            raise
        log.warning("%s; using the files that are here, which may lack its pooling", error.message)
        return folder


def _download_all(name: str) -> Path:
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    if not (config := _download(name, _REQUIRED[0])):
        raise unavailable(name, f"the model hub has no {_REQUIRED[0]} for it")
    folder = config.parent
    for file in (_REQUIRED[1], *_SETTINGS):
        _download(name, file)
    for module in modules(folder, "Pooling") or [POOLING]:
        _download(name, f"{module}/config.json")
    for module in modules(folder, "Dense"):
        _download(name, f"{module}/config.json")
        _download(name, f"{module}/model.safetensors")
    # The weights come last, so that a model whose weights this has fetched is whole.
    weights = next((file for file in _WEIGHTS if _download(name, file)), "")
    if weights.endswith(".onnx"):
        _download(name, f"{weights}_data")
    with suppress(OSError):
        (folder / _WHOLE).touch()
    return folder


def _download(name: str, file: str) -> Path | None:
    """None if the model has no such file. A hub that cannot say is an error."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

    try:
        return Path(hf_hub_download(name, file))
    except (EntryNotFoundError, HfHubHTTPError) as error:
        replies = (getattr(each, "response", None) for each in (error, error.__cause__))
        if any(reply is not None and reply.status_code in _ABSENT for reply in replies):
            return None
        raise unavailable(name, f"the model hub cannot be reached for its {file}") from None
