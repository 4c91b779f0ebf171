"""The small network that scores a stretch of speech. `benchmarks/fit_classifier.py` makes its weights.

Each word is looked up and then mixed with its neighbours. A stretch is scored by its first and last words, by what it
holds, and by what stands before and after it in its sentence, its message and its chat. A linear model of its words
and pairs of words adds its own log odds.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palace.pipeline.extract.spans import Ints, Spans, TokenTable, Words

Floats = NDArray[np.float32]

WEIGHTS = Path(__file__).parent / "models" / "classifier.npz"
TAGS = ("ME", "TEAM", "PROJ", "FACT", "DEC", "PREF", "NEXT", "EVENT", "FOUND")
CHANCES = 6
"""The first outputs are those of `Scores`, and the rest are the tags."""

REACHES = (1, 2, 4)
"""How far to each side each layer looks."""

CHAT_REACH = 120
"""How many words of the earlier turns count."""

FLOOR, CEILING = 3, 6
"""Activations are pooled as a sum of exponentials, which is nearly their maximum. These keep the exponents in range."""

LEAK = 0.1
BUCKETS = 1 << 15

_SURE_TAG = 0.5
"""A wrong line misleads and `FACT` never does, so any other must have this chance."""


class Scores(NamedTuple):
    """Chances, one for each span."""

    stated: Floats
    """Most of it is something that the speaker says of their own life or work, plainly enough to keep."""
    whole: Floats
    """If so, it starts and ends where it should."""
    lasting: Floats
    """If so, it will still hold and be of use in some months."""
    core: Floats
    """If so, it is among the first things to tell about the speaker."""
    borrowed: Floats
    """It is pasted, drafted or made up."""
    clear: Floats
    """Read alone, it is a whole statement with a plain meaning."""
    passing: Floats
    """It tells of an event or a plan."""
    tag: Ints
    """A position in `TAGS`."""


class Classifier:
    def __init__(self, path: Path) -> None:
        with np.load(path) as saved:
            lists = {name: saved[name].tobytes().decode().split("\n") for name in ("words", "places", "people")}
            self._weights = {name: saved[name].astype(np.float32) for name in saved if name not in lists}
        self.lexicon = TokenTable(lists["words"])
        self.places, self.people = frozenset(lists["places"]), frozenset(lists["people"])
        """The English words that name a town or a country, and those that are given names."""
        for name in ("word", "linear", "hashed"):
            self._weights[name] *= self._weights[f"{name}.step"]
        self._common = self._weights["common"].astype(np.int32)
        """Each word's row, or that of its stand-in if it is uncommon."""

    def score(self, words: Words, spans: Spans) -> Scores:
        odds = (self._by_network(words, spans) + self._by_linear(words, spans)).clip(-30, 30)
        stated, whole, lasting, core, borrowed, clear = (1 / (1 + np.exp(-odds[:, :CHANCES]))).T
        tags = np.exp(odds[:, CHANCES:])
        tags /= tags.sum(axis=1, keepdims=True)
        tag = np.where(tags.max(axis=1) >= _SURE_TAG, tags.argmax(axis=1), TAGS.index("FACT"))
        passing = tags[:, TAGS.index("EVENT")] + tags[:, TAGS.index("NEXT")]
        return Scores(stated, whole, lasting, core, borrowed, clear, passing, tag.astype(np.int32))

    def _by_network(self, words: Words, spans: Spans) -> Floats:
        weights, size = self._weights, len(words.row)
        state = weights["word"][words.row] + weights["shape"][words.shape] + weights["setting"][words.setting]
        for layer, reach in enumerate(REACHES):
            padded = np.zeros((size + 2 * reach, state.shape[1]), np.float32)
            padded[reach:-reach] = state
            window = np.concatenate((padded[:size], state, padded[2 * reach :]), axis=1)
            state = state + np.maximum(self._apply(f"layer{layer}", window), 0)
        state -= state.mean(axis=1, keepdims=True)
        state /= np.sqrt((state * state).mean(axis=1, keepdims=True) + 1e-5)
        activations = (np.minimum(self._apply(name, state) - FLOOR, CEILING) for name in ("inside", "around"))
        inside, around = (_totals(np.exp(activation)) for activation in activations)
        pooled = [inside[spans.last] - inside[spans.first], *(around[b] - around[a] for a, b in surroundings(spans))]
        hidden = self._apply("pooled", np.log1p(np.concatenate(pooled, axis=1, dtype=np.float32).clip(0)))
        hidden += self._apply("first", state)[spans.first] + self._apply("last", state)[spans.last - 1]
        return self._apply("out", np.maximum(hidden, LEAK * hidden))

    def _by_linear(self, words: Words, spans: Spans) -> Floats:
        pairs, opening, following = (self._weights["hashed"][b] for b in buckets(self._common[words.row], *spans[:2]))
        totals = _totals(self._weights["linear"][words.row] + pairs)
        summed = (totals[spans.last] - totals[spans.first]) / np.sqrt(spans.last - spans.first)[:, None]
        return np.asarray(summed + opening + following, np.float32)

    def _apply(self, name: str, values: Floats) -> Floats:
        return np.asarray(values @ self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"])


def surroundings(spans: Spans) -> list[tuple[Ints, Ints]]:
    """The stretches before and after each span: in its sentence, in its message, and before that in its chat."""
    return [
        (spans.sentence_first, spans.first),
        (spans.last, spans.sentence_last),
        (spans.turn_first, spans.sentence_first),
        (spans.sentence_last, spans.turn_last),
        (np.maximum(spans.turn_first - CHAT_REACH, 0), spans.turn_first),
    ]


def buckets(rows: Ints, first: Ints, last: Ints) -> tuple[Ints, Ints, Ints]:
    """Hashes of each word with the one before it, of each span's first word, and of the word after its last."""
    before, after = np.append(0, rows[:-1]), np.append(rows, 0)
    return (
        (before * 7919 + rows * 31) % BUCKETS,
        (rows[first] * 3 + 17001) % BUCKETS,
        (after[last] * 5 + 23001) % BUCKETS,
    )


def _totals(values: Floats) -> NDArray[np.float64]:
    """Running sums, so that the sum over any stretch is one subtraction."""
    totals = np.zeros((len(values) + 1, values.shape[1]))
    np.cumsum(values, axis=0, dtype=np.float64, out=totals[1:])
    return totals


@cache
def classifier() -> Classifier:
    return Classifier(WEIGHTS)
