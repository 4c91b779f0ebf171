"""Writing the vectors that the index lacks."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from math import inf

import numpy as np

from palace.formats.ids import digest
from palace.formats.store.parts import parts_by_drawer
from palace.formats.store.vector_index import CLOSETS, DRAWERS, VectorIndex
from palace.formats.store.vector_state import FOLDER, VectorState, closets_mark, files_mark, write_state
from palace.pipeline.runner.children import core_count
from palace.pipeline.runner.stage import Run
from palace.wakeup.search.model.embedding import Floats, Model, pooled
from palace.wakeup.search.model.static_vectors import Encoder

CLOSET_PIECES = 5000
"""How much the full model reads in one `mine`: about a second's work."""

_PIECES_PER_CHAT = 1000
"""A mine of a few chats does less than that, and leaves more of a large palace's closets to `consolidate`."""

_PIECES_PER_CLOSET = 160
_MOST_THREADS = 4
_CLOSETS_PER_WRITE = 512
_DRAWERS_PER_READ = 500
_DRAWERS_PER_WRITE = 8000
_WEIGHTIEST_FIRST = "ORDER BY weight DESC, time DESC, id"


def embed(run: Run, encoder: Encoder, state: VectorState | None, finish: bool) -> None:
    """The state is saved after the vectors. A run killed between the two leaves an index that is made again."""
    store, folder = run.store, run.store.folder / FOLDER
    rows = store.db.execute(f"SELECT n, text FROM closets {_WEIGHTIEST_FIRST}").fetchall()
    keys = {n: _key(text) for n, text in rows}
    saved = set(store.db.execute("SELECT key, closet FROM closet_vectors"))
    embedded = {key for key, _ in saved}
    waiting = {keys[n]: text for n, text in rows if keys[n] not in embedded}
    allowance = min(CLOSET_PIECES, _PIECES_PER_CHAT * len(run.conversations) or CLOSET_PIECES)
    with ThreadPoolExecutor(1) as thread:  # the model runs while LanceDB is imported
        first = thread.submit(_closet_vectors, encoder.model, list(waiting.values()), allowance)
        index, last = _with_drawers(run, encoder, state)
    left, vectors = list(waiting), first.result()
    while vectors:
        index.add(CLOSETS, left[: len(vectors)], np.array(vectors))
        embedded.update(left[: len(vectors)])
        del left[: len(vectors)]
        run.progress("Embedding closets", len(waiting) - len(left), len(waiting))
        vectors = _closet_vectors(encoder.model, [waiting[key] for key in left[:_CLOSETS_PER_WRITE] if finish], inf)
    index.remove(CLOSETS, embedded - set(keys.values()))
    _tidy(run, index)
    wanted = {(key, n) for n, key in keys.items() if key in embedded}
    with store.transaction(changes=False) as db:
        db.executemany("DELETE FROM closet_vectors WHERE key = ? AND closet = ?", saved - wanted)
        db.executemany("INSERT INTO closet_vectors VALUES (?, ?)", wanted - saved)
        mark = closets_mark(db)
        write_state(store, VectorState(encoder.model.fingerprint, last, mark, len(left), files_mark(folder)))


def embed_drawers(run: Run, encoder: Encoder, state: VectorState | None) -> None:
    """As `embed`, leaving the closets marked as not looked at."""
    _, last = _with_drawers(run, encoder, state)
    write_state(run.store, VectorState(encoder.model.fingerprint, last, "", 0, files_mark(run.store.folder / FOLDER)))
    # Closets are still being made. Most of those that wait now will wait then, and `embed` finds their vectors cached.
    waiting = f"SELECT text FROM closets WHERE n NOT IN (SELECT closet FROM closet_vectors) {_WEIGHTIEST_FIRST} LIMIT ?"
    texts = [text for (text,) in run.store.db.execute(waiting, (_CLOSETS_PER_WRITE,))]
    _closet_vectors(encoder.model, texts, CLOSET_PIECES, threads=1)


def _key(text: str) -> int:
    """A closet's vector is kept under a hash of its text, so it outlasts a new row and never a new text."""
    return int(digest(text, size=7), 16)


def _closet_vectors(model: Model, texts: Sequence[str], allowance: float, threads: int = _MOST_THREADS) -> list[Floats]:
    """The vectors of as many of the first texts as the allowance of pieces covers."""
    rows = []
    for text in texts:
        if allowance <= 0:
            break
        rows.append(tuple(model.pieces(model.readable(text))[:_PIECES_PER_CLOSET]))
        allowance -= len(rows[-1]) + 2
    with ThreadPoolExecutor(min(threads, core_count())) as pool:
        return list(pool.map(partial(_closet_vector, model), rows))


@lru_cache(maxsize=_CLOSETS_PER_WRITE)
def _closet_vector(model: Model, pieces: tuple[int, ...]) -> Floats:
    return pooled(model.run([pieces])[0])


def _with_drawers(run: Run, encoder: Encoder, state: VectorState | None) -> tuple[VectorIndex, int]:
    """The index with every drawer in it, and the number of the last."""
    db, index, after = run.store.db, VectorIndex(run.store.folder / FOLDER), state.drawer if state else 0
    if state is None:
        index.create(DRAWERS, encoder.vectors.shape[1])
        index.create(CLOSETS, encoder.model.dimensions)
    query = "SELECT d.n, title FROM drawers d JOIN conversations c ON c.n = d.conversation WHERE d.n > ? ORDER BY d.n"
    titles: dict[int, str] = dict(db.execute(query, (after,)))
    numbers = list(titles)
    for start in range(0, len(numbers), _DRAWERS_PER_WRITE):
        batch = numbers[start : start + _DRAWERS_PER_WRITE]
        vectors: list[Floats] = []
        for first in range(0, len(batch), _DRAWERS_PER_READ):
            some = batch[first : first + _DRAWERS_PER_READ]
            parts = parts_by_drawer(db, some)
            vectors += (encoder.drawer_vector(titles[n], parts[n]) for n in some)
            run.progress("Embedding drawers", start + len(vectors), len(numbers))
        index.add(DRAWERS, batch, np.array(vectors))
    return index, max(numbers, default=after)


def _tidy(run: Run, index: VectorIndex) -> None:
    if index.is_cluttered(DRAWERS):
        index.remove(DRAWERS, index.keys(DRAWERS) - {n for (n,) in run.store.db.execute("SELECT n FROM drawers")})
        index.compact(DRAWERS)
    if index.is_cluttered(CLOSETS):
        index.compact(CLOSETS)
    for name in (DRAWERS, CLOSETS):
        index.index_if_large(name)
