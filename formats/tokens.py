"""The one token counter: `o200k_base` through tiktoken, or an estimate that errs high."""

import hashlib
import logging
import math
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Thread

from palace.formats.home import download_folder

ENCODING = "o200k_base"
_URL = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
_SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
"""tiktoken cannot be asked whether it has a vocabulary without its fetching one, so `doctor` looks by these two."""

_FOLDER_VARIABLE = "TIKTOKEN_CACHE_DIR"
_DOWNLOAD_SECONDS = 45
_PAUSE_SECONDS = 600
_SLICE = 20_000  # tiktoken panics on very long runs of spaces
_ESTIMATED_TOKEN = re.compile(r"(?s) ?[A-Za-z][a-z]{0,6}|\d{1,3}|\s{2,8}| ?[^\s\d]|.")
_BYTES_PER_EXTRA_TOKEN = 20
"""A Chinese character is about one token, and one in ten takes another."""

log = logging.getLogger(__name__)


def count_tokens(text: str) -> int:
    encode = _encoder()
    if encode is None:
        return estimate_tokens(text)
    if len(text) <= _SLICE:
        return len(encode(text))
    return sum(len(encode(text[start : start + _SLICE])) for start in range(0, len(text), _SLICE))


def estimate_tokens(text: str) -> int:
    """About a fifth above the true count, for English and Chinese alike. Rare characters can cost more."""
    wide = len(text.encode("utf-8", "replace")) - len(text)
    emoji = len(text.encode("utf-16-le", "replace")) // 2 - len(text)
    return len(_ESTIMATED_TOKEN.findall(text)) + math.ceil(wide / _BYTES_PER_EXTRA_TOKEN) + 2 * emoji


def is_exact() -> bool:
    """Whether counts come from tiktoken. If not, figures must be labelled as estimates."""
    return _encoder() is not None


def is_loaded() -> bool:
    """Whether this process has already paid for loading tiktoken."""
    return _encoder.cache_info().currsize > 0


def has_vocabulary() -> bool:
    """Whether counts can be exact with no download."""
    try:
        return hashlib.sha256(vocabulary_path().read_bytes()).hexdigest() == _SHA256
    except OSError:
        return False


def retry_vocabulary() -> None:
    """Have the next count try the download again, however lately it failed."""
    if not has_vocabulary():
        _encoder.cache_clear()
        with suppress(OSError):
            _stall_mark().unlink()


def fit_tokens(text: str, budget: int, count: Callable[[str], int] = count_tokens) -> str:
    """The longest opening of `text` within `budget`, cut at a word where it can be and marked with an ellipsis."""
    if count(text) <= budget:
        return text
    low, high = 0, min(len(text), max(budget, 0) * 40)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if count(text[:middle] + "…") <= budget else (low, middle - 1)
    by_word = text[:low].rpartition(" ")[0]
    if len(by_word) > low * 0.7 and count(by_word + "…") <= budget:
        return by_word + "…"
    return text[:low] + "…" if low else ""


def vocabulary_path() -> Path:
    """Where the vocabulary is read from, under the name that tiktoken gives it."""
    folder = Path(os.environ.get(_FOLDER_VARIABLE) or download_folder() / "tiktoken")
    return folder / hashlib.sha1(_URL.encode(), usedforsecurity=False).hexdigest()


def _stall_mark() -> Path:
    return vocabulary_path().with_suffix(".stalled")


@cache
def _encoder() -> Callable[[str], list[int]] | None:
    try:
        return _load()
    except (OSError, ValueError) as error:
        cause = "it took too long" if isinstance(error, TimeoutError) else type(error).__name__
        log.warning(
            "Token counts are estimates: the %s vocabulary could not be fetched into %s (%s). "
            "`palace rebuild` tries again.",
            *(ENCODING, vocabulary_path().parent, cause),
        )
        return None


def _load() -> Callable[[str], list[int]]:
    """tiktoken would keep its download in a temporary folder, and wait for it for ever.

    A download that fails at once is tried by every run. Only one that stalls earns a pause.
    """
    import tiktoken  # deferred: start-up time

    outcome: list[tiktoken.Encoding | Exception] = []

    def load() -> None:
        try:
            outcome.append(tiktoken.get_encoding(ENCODING))
        except Exception as error:  # raised again below
            outcome.append(error)

    path, mark, given = vocabulary_path(), _stall_mark(), os.environ.get(_FOLDER_VARIABLE)
    if not path.exists() and mark.exists() and 0 <= time.time() - mark.stat().st_mtime < _PAUSE_SECONDS:
        raise TimeoutError
    os.environ[_FOLDER_VARIABLE] = str(path.parent)
    try:
        (thread := Thread(target=load, daemon=True)).start()
        thread.join(_DOWNLOAD_SECONDS)
    finally:
        if given is None:
            del os.environ[_FOLDER_VARIABLE]
    if not outcome:
        path.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
        raise TimeoutError
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0].encode_ordinary
