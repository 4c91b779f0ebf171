"""Running the embedding model: any ONNX sentence encoder whose tokens are pooled by their mean."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tokenizers
from numpy.typing import NDArray

from palace.wakeup.search.model.files import ModelError, ModelFiles
from palace.wakeup.search.model.glosses import in_english

Floats = NDArray[np.float32]

_MOST_PIECES = 256
_MOST_THREADS = 4
_COMMON_CHINESE = "们觉这问题很"
"""A model that tells these apart reads Chinese. To an English one, they are all the unknown piece."""


def unit(vectors: Floats) -> Floats:
    """Each vector at length 1. A vector of zeros stays so."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def products(rows: Floats, others: Floats) -> Floats:
    """Each row's dot product with each other row. For so few, the threads that `@` starts cost more than they save."""
    table: Floats = np.einsum("id,jd->ij", rows, others)
    return table


class Model:
    """Safe to share between threads."""

    def __init__(self, files: ModelFiles) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # else it reports to its maker over the network
        import onnxruntime  # deferred: it reads that as it loads

        onnxruntime.disable_telemetry_events()
        self.fingerprint = files.fingerprint
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # short texts run faster side by side than split across cores
        options.log_severity_level = 4
        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(files.tokenizer))
            tokenizer.padding = None
            tokenizer.truncation = None
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(str(files.weights), options, ["CPUExecutionProvider"])
            self._inputs = [given.name for given in self._session.get_inputs()]
            self._frame: list[int] = self._tokenizer.encode("").ids
            _, _, self.dimensions = self.run([self.pieces("a")]).shape
        except Exception as error:  # neither library has a class of its own for its errors
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(f"the model in {files.weights.parent} cannot be used ({cause})") from error
        self.vocabulary: int = self._tokenizer.get_vocab_size()
        self.reads_chinese = len({tuple(self.pieces(word)) for word in _COMMON_CHINESE}) == len(_COMMON_CHINESE)

    def readable(self, text: str) -> str:
        """`text` as the model should be given it: glossed, if it is Chinese and the model knows none."""
        return text if self.reads_chinese else in_english(text)

    def pieces(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def run(self, rows: Sequence[Sequence[int]]) -> Floats:
        """A vector for each piece of these rows, which have one length, and for the marks put around each row."""
        ids = np.array([[*self._frame[:-1], *row, *self._frame[-1:]] for row in rows], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vectors: Floats = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        return vectors

    def run_each(self, batches: Sequence[Sequence[Sequence[int]]]) -> list[Floats]:
        """`run` on every core."""
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
            return list(threads.map(self.run, batches))

    def encode(self, rows: Sequence[Sequence[int]]) -> list[Floats]:
        """Each row's vectors. Rows run one by one, since in a quantised model a batch's rows affect each other."""
        return [vectors[0] for vectors in self.run_each([[row[:_MOST_PIECES]] for row in rows])]


def pooled(vectors: Floats) -> Floats:
    """The one vector of a text, from those of its pieces."""
    return unit(vectors.mean(axis=0))
