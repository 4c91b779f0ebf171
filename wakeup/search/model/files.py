"""Finding the embedding model's files, and fetching them the first time. Nothing heavy is imported here."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from palace.formats.errors import PalaceError
from palace.formats.files import write_atomically
from palace.formats.home import download_folder
from palace.formats.ids import digest

_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_HUB_NAME = r"[A-Za-z0-9][\w.-]*/[A-Za-z0-9][\w.-]*"
_CONNECT_SECONDS = 4
_REVISIONS = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}
"""The default model is fetched as it was when search was measured. Any other is fetched as it is today."""

_TOKEN_VARIABLE = "PALACE_HF_TOKEN"


class ModelError(PalaceError):
    """The model cannot be had or used. Everything but the vectors still works."""


class ModelFiles(NamedTuple):
    weights: Path
    tokenizer: Path
    fingerprint: str
    """Differs between models, so that their vectors are never mixed."""


def cache_folder(model: str) -> Path:
    """Where the files of a model from the hub are kept."""
    return download_folder() / "models" / re.sub(r"[^\w.-]+", "--", model)


def find_model(model: str, palace: Path) -> ModelFiles | None:
    """The files of a folder, which may be relative to the palace, or of a hub name; None if not fetched yet."""
    folder = palace / os.path.expanduser(model)
    if folder.is_dir():
        if files := _files_in(folder, model, edited=True):
            return files
        raise ModelError(f"{folder} is not a model: it needs {_TOKENIZER} and one of {', '.join(_WEIGHTS)}")
    if not re.fullmatch(_HUB_NAME, model):
        raise ModelError(f"the model {model!r} is neither a folder nor a hub name such as owner/model")
    return _files_in(cache_folder(model), model, edited=False)


def _files_in(folder: Path, model: str, *, edited: bool) -> ModelFiles | None:
    """Files that the user may have `edited` are told apart by their time as well as their size."""
    weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
    if weights is None or not (folder / _TOKENIZER).is_file():
        return None
    status = weights.stat()
    return ModelFiles(weights, folder / _TOKENIZER, digest(model, status.st_size, edited and status.st_mtime_ns))


def obtain_model(model: str, palace: Path) -> ModelFiles:
    """As `find_model`, fetching the model if need be. Once it is here, no connection is made."""
    if files := find_model(model, palace):
        return files
    folder = cache_folder(model)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        weights, tokenizer = _from_hub_cache(model) or _from_hub(model)
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / weights.name, weights.read_bytes())
        write_atomically(folder / _TOKENIZER, tokenizer.read_bytes())
    except Exception as error:  # the hub's client and its HTTP library share no base class
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(f"the model {model} could not be fetched ({cause})") from error
    return obtain_model(model, palace)


def _from_hub_cache(model: str) -> tuple[Path, Path] | None:
    from huggingface_hub import try_to_load_from_cache  # deferred: start-up time

    names, revision = (_TOKENIZER, *_WEIGHTS[:2]), _REVISIONS.get(model)
    tokenizer, *weights = (try_to_load_from_cache(model, name, revision=revision) for name in names)
    found = next((path for path in weights if isinstance(path, str)), None)
    return (Path(found), Path(tokenizer)) if found and isinstance(tokenizer, str) else None


def _from_hub(model: str) -> tuple[Path, Path]:
    """The client draws its own progress bar on a terminal. Left to itself, it would send any token that it finds."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url  # deferred: start-up time
    from huggingface_hub.errors import HfHubHTTPError

    revision, token = _REVISIONS.get(model), os.environ.get(_TOKEN_VARIABLE) or False

    def fetch(names: tuple[str, ...], what: str) -> Path:
        refusal = 0
        for name in names:
            try:  # unlike a download, this is not retried, so a machine that is offline learns it at once
                get_hf_file_metadata(hf_hub_url(model, name, revision=revision), token=token, timeout=_CONNECT_SECONDS)
                return Path(hf_hub_download(model, name, revision=revision, token=token))
            except HfHubHTTPError as error:
                if (status := error.response.status_code) not in (401, 403, 404):
                    raise
                refusal = refusal if status == 404 else status
        if refusal:
            raise PermissionError(
                f"access was refused with HTTP {refusal}: the name is wrong, a proxy forbids it, or the model is "
                f"private or gated and needs {'another' if token else 'a'} token in {_TOKEN_VARIABLE}"
            )
        raise FileNotFoundError(f"the hub offers no {what} under that name")

    return fetch(_WEIGHTS, "ONNX weights"), fetch((_TOKENIZER,), _TOKENIZER)
