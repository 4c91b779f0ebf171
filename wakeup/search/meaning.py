"""Evidence from vectors: static ones for every passage, then the full model for the likeliest few.

Both compare whole texts, and also each piece of the question with its nearest piece of a passage.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from palace.wakeup.search.model.embedding import Floats, pooled, products, unit
from palace.wakeup.search.model.static_vectors import Encoder
from palace.wakeup.search.pool import Pool

_RERANKED_PIECES = 3600
"""What the full model reads for one query."""

_PASSAGE_PIECES = 128
_QUESTION_PIECES = 96
_TITLE_LENGTH = 60
_KEPT_TEXTS = 700
_SAME_PIECE = 0.9
_SHARPNESS = 20
_CROWDING = 0.06
"""How much less likely a passage is to be read for each better one from its conversation."""


class Meaning:
    """Keeps the vectors of the passages read lately, in memory only."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self._kept: dict[tuple[int, ...], Floats] = {}

    def question_vectors(self, text: str) -> tuple[Floats, Floats]:
        """The static vector and the full one."""
        return self.encoder.vector(self.encoder.pieces(text)), pooled(self._encode([self._question(text)])[0])

    def skim(self, pool: Pool) -> None:
        """Compare the question with every passage through the static vectors."""
        encoder = self.encoder
        asked = np.unique(encoder.pieces(pool.question.gist)[:_QUESTION_PIECES])
        if not asked.size or not pool.passages:
            return
        titles = _titles(pool)
        rows = [encoder.pieces(f"{titles[passage.drawer]} {passage.text}") for passage in pool.passages]
        rows = [row if row.size else np.zeros(1, dtype=np.int32) for row in rows]
        distinct, places = np.unique(np.concatenate(rows), return_inverse=True)
        likeness = products(encoder.vectors[distinct], encoder.vectors[asked])
        nearest = np.maximum.reduceat(likeness[places], np.cumsum([0, *map(len, rows[:-1])]))
        shares = _note_nearest(pool, "near", nearest, _shares(encoder.weights[asked], nearest > _SAME_PIECE))
        vector = encoder.vector(encoder.pieces(pool.question.gist))
        cosines = np.array([encoder.vector(row) for row in rows]) @ vector
        pool.note("gist", cosines.tolist())
        for candidate in pool.candidates:
            candidate.signals["static"] = float(encoder.drawer_vector(candidate.title, candidate.parts) @ vector)
        pool.fits = (0.3 * np.array(pool.fits) + 0.5 * shares + 0.5 * cosines).tolist()

    def study(self, pool: Pool) -> None:
        """Compare the question with the likeliest passages through the full model."""
        chosen = self._choose(pool)
        asked = self._question(pool.question.gist)
        if not chosen or not asked:
            return
        question, *vectors = self._encode([asked, *chosen.values()])
        pieces = unit(question[-1 - len(asked) : -1])
        wholes = np.array([pooled(several) for several in vectors])
        nearest = np.array([products(unit(several), pieces).max(axis=0) for several in vectors])
        holds = np.array([[piece in row for piece in asked] for row in map(set, chosen.values())])
        read, count = list(chosen), len(pool.passages)
        weights = _shares(self.encoder.weights[list(asked)], holds)
        shares = _note_nearest(pool, "match", _spread(nearest, read, count), weights)
        cosines = _spread(wholes @ pooled(question), read, count)
        pool.note("sense", cosines.tolist())
        pool.note("kin", _spread(_kinship(pool, read, wholes, shares + 0.3 * cosines), read, count).tolist())
        pool.fits = (0.4 * np.array(pool.fits) + 0.5 * shares + 0.5 * cosines).tolist()

    def _question(self, text: str) -> tuple[int, ...]:
        model = self.encoder.model
        return tuple(model.pieces(model.readable(text))[:_QUESTION_PIECES])

    def _choose(self, pool: Pool) -> dict[int, tuple[int, ...]]:
        """The pieces of each passage to be read, by its position."""
        model, titles = self.encoder.model, _titles(pool)
        top = pool.candidates[0].score if pool.candidates else 0
        promises = [
            (
                candidate.score / (top or 1) + pool.fits[n] + 0.45 * pool.is_wanted_voice(n),
                n,
                candidate.row.conversation,
            )
            for candidate in pool.candidates
            for n in candidate.passages
        ]
        taken: Counter[int] = Counter()
        order = []
        for promise, n, conversation in sorted(promises, reverse=True):
            order.append((_CROWDING * taken[conversation] - promise, n))
            taken[conversation] += 1
        chosen, left = {}, _RERANKED_PIECES
        for _, n in sorted(order):
            passage = pool.passages[n]
            text = model.readable(f"{titles[passage.drawer]}\n{passage.text}")
            chosen[n] = tuple(model.pieces(text)[:_PASSAGE_PIECES])
            if (left := left - len(chosen[n]) - 2) <= 0:
                break
        return chosen

    def _encode(self, rows: Sequence[tuple[int, ...]]) -> list[Floats]:
        missing = [row for row in dict.fromkeys(rows) if row not in self._kept]
        self._kept.update(zip(missing, self.encoder.model.encode(missing), strict=True))
        for row in rows:
            self._kept[row] = self._kept.pop(row)
        found = [self._kept[row] for row in rows]
        for row in list(self._kept)[:-_KEPT_TEXTS]:
            del self._kept[row]
        return found


def _titles(pool: Pool) -> dict[int, str]:
    return {candidate.n: candidate.title[:_TITLE_LENGTH] for candidate in pool.candidates}


def _shares(weights: Floats, holds: np.ndarray) -> Floats:
    """Each piece's share of the question: more if it tells much, and if few of the passages hold it."""
    holders = holds.sum(axis=0)
    rarities = weights * np.log(1 + (len(holds) - holders + 0.5) / (holders + 1.5))
    shares: Floats = rarities / (rarities.sum() or 1)
    return shares


def _spread(values: Floats, positions: list[int], count: int) -> Floats:
    """A value for every passage. One that was not read is taken to be like the poorer of those that were."""
    spread = np.full((count, *values.shape[1:]), np.quantile(values, 0.2, axis=0), dtype=np.float32)
    spread[positions] = values
    return spread


def _kinship(pool: Pool, read: list[int], vectors: Floats, fits: Floats) -> Floats:
    """How like each passage is to the best ones of other conversations. An answer is often spread over several."""
    conversation = {candidate.n: candidate.row.conversation for candidate in pool.candidates}
    chats = np.array([conversation[pool.passages[n].drawer] for n in read])
    merits = fits[read] + 0.05 * np.array([pool.is_wanted_voice(n) for n in read])
    votes = np.exp(_SHARPNESS * (merits - merits.max())) * (chats[:, None] != chats)
    kinship: Floats = (products(vectors, vectors) * votes).sum(axis=1) / (votes.sum(axis=1) + 1e-12)
    return kinship


def _note_nearest(pool: Pool, name: str, nearest: Floats, weights: Floats) -> Floats:
    """Note how near the question's pieces come in one passage, drawer and conversation. Returns the first."""
    shares: Floats = nearest @ weights
    pool.note(name, shares.tolist())
    chats: dict[int, list[int]] = defaultdict(list)
    for candidate in pool.candidates:
        chats[candidate.row.conversation] += candidate.passages

    def share(passages: list[int]) -> float:
        return float(nearest[passages].max(axis=0) @ weights) if passages else 0.0

    by_chat = {chat: (share(all_), share(list(filter(pool.is_wanted_voice, all_)))) for chat, all_ in chats.items()}
    for candidate in pool.candidates:
        candidate.signals[f"drawer_{name}"] = share(candidate.passages)
        candidate.signals[f"chat_{name}"], candidate.signals[f"chat_{name}_voice"] = by_chat[candidate.row.conversation]
    return shares
