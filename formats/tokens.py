"""The one token counter: `o200k_base` through tiktoken, or an estimate that errs high."""

import hashlib
import logging
import os
import re
import time
from binascii import a2b_base64
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from palace.formats.files import write_atomically
from palace.formats.home import download_folder
from palace.formats.times import DAY

ENCODING = "o200k_base"
_URL = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
_SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
_FOLDER_VARIABLE = "TIKTOKEN_CACHE_DIR"
_TIMEOUT = 20
_SLICE = 20_000  # tiktoken panics on very long runs of spaces
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_BEFORE, _AFTER = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_PIECE = (
    f"{_BEFORE}{_UPPER}*{_LOWER}+{_AFTER}|{_BEFORE}{_UPPER}+{_LOWER}*{_AFTER}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
"""How `o200k_base` cuts text before it looks for tokens."""

_ESTIMATED_TOKEN = re.compile(r" ?[a-z]{1,3}| ?[A-Z][a-z]?|[0-9]{1,2}|[\x00-\x7f]")

log = logging.getLogger(__name__)


def count_tokens(text: str) -> int:
    encode = _encoder()
    if encode is None:
        return estimate_tokens(text)
    if len(text) <= _SLICE:
        return len(encode(text))
    return sum(len(encode(text[start : start + _SLICE])) for start in range(0, len(text), _SLICE))


def estimate_tokens(text: str) -> int:
    """Well above the true count for prose, code and Chinese."""
    wide = len(text.encode("utf-8", "replace")) - len(text)
    return len(_ESTIMATED_TOKEN.findall(text)) + wide


def is_exact() -> bool:
    """Whether counts come from tiktoken. If not, figures must be labelled as estimates."""
    return _encoder() is not None


def has_vocabulary() -> bool:
    """Whether counts can be exact with no download."""
    return _is_whole(vocabulary_path())


def fit_tokens(text: str, budget: int) -> str:
    """The longest opening of `text` within `budget`, cut at a word where it can be and marked with an ellipsis."""
    if count_tokens(text) <= budget:
        return text
    low, high = 0, min(len(text), max(budget, 0) * 40)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if count_tokens(text[:middle] + "…") <= budget else (low, middle - 1)
    by_word = text[:low].rpartition(" ")[0]
    if len(by_word) > low * 0.7 and count_tokens(by_word + "…") <= budget:
        return by_word + "…"
    return text[:low] + "…" if low else ""


def vocabulary_path() -> Path:
    """Where the vocabulary is read from, under the name that tiktoken gives it."""
    folder = Path(os.environ.get(_FOLDER_VARIABLE) or download_folder() / "tiktoken")
    return folder / hashlib.sha1(_URL.encode(), usedforsecurity=False).hexdigest()


@cache
def _encoder() -> Callable[[str], list[int]] | None:
    path = vocabulary_path()
    if not _is_whole(path) and not _download(path):
        log.warning("Token counts are estimates: the %s vocabulary could not be fetched into %s", ENCODING, path.parent)
        return None
    import tiktoken  # deferred: start-up time

    # Its own loader takes twice as long. Each line holds a token in base64 and its rank, which is the line's number.
    tokens = path.read_bytes().split()[::2]
    ranks = dict(zip(map(a2b_base64, tokens), range(len(tokens)), strict=True))
    return tiktoken.Encoding(ENCODING, pat_str=_PIECE, mergeable_ranks=ranks, special_tokens={}).encode_ordinary


def _is_whole(path: Path) -> bool:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest() == _SHA256
    except OSError:
        return False


def _download(path: Path) -> bool:
    """Fetch the vocabulary. A failure is remembered for half a day, so that offline runs do not wait for it."""
    import http.client  # deferred: start-up time
    import urllib.request

    failed = path.with_suffix(".failed")
    with suppress(OSError):
        if time.time() - failed.stat().st_mtime < DAY / 2:
            return False
    with suppress(OSError, http.client.HTTPException):
        path.parent.mkdir(parents=True, exist_ok=True)
        failed.touch()
        with urllib.request.urlopen(_URL, timeout=_TIMEOUT) as reply:
            write_atomically(path, reply.read())
        if _is_whole(path):
            failed.unlink()
            return True
    return False
