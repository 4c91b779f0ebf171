"""Vectors that cost no run of the model: a weighted sum of one stored vector for each word piece."""

import io
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from palace.formats.files import write_atomically
from palace.formats.home import download_folder
from palace.formats.store.parts import Part
from palace.formats.words import frequencies
from palace.wakeup.search.model.embedding import Floats, Model, unit
from palace.wakeup.search.model.files import ModelFiles

Pieces = NDArray[np.int32]

_DIMENSIONS = 256
_BATCH = 256
_QUICKLY_DISTILLED = 2000
_HALF_WEIGHT_FREQUENCY = 3e-4
_LEAST_WEIGHT = 0.08
"""Pieces below this, such as "the" and punctuation, are left out."""

_REST_WEIGHT = 0.7
_HEADING_WEIGHT = 0.3
_SIGNS = b"!\"#%&'()*+,-./:;<=>?@[\\]^_`{|}~"
_SPACED = bytes.maketrans(_SIGNS, b" " * len(_SIGNS))
_LONGEST_WORD = 120
_KEPT_WORDS = 300_000


class _WordPieces(dict[bytes, bytes]):
    """Each word's pieces, packed. Looking words up is several times faster than running the tokenizer on text."""

    def __init__(self, split: Callable[[str], bytes]) -> None:
        self._split = split

    def __missing__(self, word: bytes) -> bytes:
        if len(self) >= _KEPT_WORDS:
            self.clear()
        pieces = self[word] = self._split(word[:_LONGEST_WORD].decode(errors="ignore"))
        return pieces


class Encoder:
    """A model with its table of static vectors, which is distilled on first use and then cached."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._table = table = _cached_table(model)
        self.weights: Floats = table[:, 0].copy()
        """How much each piece tells, from 0 to 1."""
        self.vectors: Floats = table[:, 1:]
        self._words = _WordPieces(self._split)

    def _split(self, word: str) -> bytes:
        telling = [piece for piece in self.model.pieces(word) if self.weights[piece] >= _LEAST_WEIGHT]
        return np.array(telling, dtype=np.int32).tobytes()

    def pieces(self, text: str) -> Pieces:
        """The pieces of `text` that tell something."""
        words = self.model.readable(text).lower().encode(errors="ignore").translate(_SPACED).split()
        return np.frombuffer(b"".join(map(self._words.__getitem__, words)), dtype=np.int32)

    def vector(self, pieces: Pieces) -> Floats:
        total: Floats = self.weights.take(pieces) @ self._table.take(pieces, axis=0)[:, 1:]  # whole rows copy quickest
        return total / np.float32(float(total @ total) ** 0.5 or 1)

    def drawer_vector(self, title: str, parts: Sequence[Part]) -> Floats:
        """A short question counts for more than the long answer to it."""
        said = " ".join(part.text for part in parts if part.said)
        rest = " ".join(part.text for part in parts if not part.said)
        total = np.zeros(self.vectors.shape[1], dtype=np.float32)
        for weight, text in ((1.0, said), (_REST_WEIGHT, rest), (_HEADING_WEIGHT, title)):
            if text:
                total += weight * self.vector(self.pieces(text))
        return total / np.float32(float(total @ total) ** 0.5 or 1)


@lru_cache(maxsize=1)
def load_encoder(files: ModelFiles) -> Encoder:
    """Every palace that a process opens shares the one model."""
    return Encoder(Model(files))


def _cached_table(model: Model) -> Floats:
    """One row for each piece: its weight, then its vector."""
    path = download_folder() / "models" / f"static-1-{model.fingerprint}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(path, mmap_mode="r"))
    if model.vocabulary > _QUICKLY_DISTILLED:
        logging.getLogger(__name__).warning("Preparing the search model. This takes some seconds, and is done once.")
    table = np.column_stack((_weights(model), _distil(model))).astype(np.float32)
    with suppress(OSError):
        packed = io.BytesIO()
        np.save(packed, table)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, packed.getvalue())
    return table


def _distil(model: Model) -> Floats:
    """Each piece run through the model alone, centred, and cut down to its main components."""
    vectors = np.empty((model.vocabulary, model.dimensions), dtype=np.float32)
    for start in range(0, model.vocabulary, _BATCH * 16):
        rows = [[piece] for piece in range(start, min(start + _BATCH * 16, model.vocabulary))]
        batches = model.run_each([rows[first : first + _BATCH] for first in range(0, len(rows), _BATCH)])
        vectors[start : start + len(rows)] = unit(np.concatenate(batches).mean(axis=1))
    vectors -= vectors.mean(axis=0)
    _, axes = np.linalg.eigh(vectors.T @ vectors)
    return unit(vectors @ axes[:, ::-1][:, :_DIMENSIONS])


def _weights(model: Model) -> Floats:
    """From each piece's frequency in the language at large, so that a vector never goes stale as a palace grows."""
    frequency = np.zeros(model.vocabulary)
    for language in ("en", "zh") if model.reads_chinese else ("en",):
        for word, zipf in frequencies(language).items():
            frequency[model.pieces(word)] += 10 ** (zipf - 9)
    frequency[model.pieces(" ".join(_SIGNS.decode() + "’“”‘—–…•，。、！？：；（）\U0001f9ff"))] = 1
    return (_HALF_WEIGHT_FREQUENCY / (_HALF_WEIGHT_FREQUENCY + frequency)).astype(np.float32)
