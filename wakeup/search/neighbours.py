"""Drawers that are near a question in meaning, whatever their words."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from palace.formats.store.core import Store
from palace.formats.store.parts import parts_by_drawer
from palace.formats.store.sql import LISTED, listed
from palace.formats.store.vector_index import CLOSETS, DRAWERS, VectorIndex
from palace.formats.store.vector_state import (
    FOLDER,
    VectorIndexError,
    VectorState,
    files_mark,
    mark_damaged,
    read_state,
)
from palace.wakeup.search.meaning import Meaning
from palace.wakeup.search.model.embedding import Floats
from palace.wakeup.search.model.files import ModelFiles
from palace.wakeup.search.model.static_vectors import load_encoder
from palace.wakeup.search.ranking import Leads, Reach

_NEAR_DRAWERS = 150
_NEAR_IN_PERIOD = 40
_NEAR_CLOSETS = 20
_MADE_ON_THE_SPOT = 1000
"""So many static vectors are made in a tenth of the time that LanceDB takes to import.

A palace no larger does without the index. In a larger one, this covers the newest drawers that the index lacks.
"""

log = logging.getLogger(__name__)


class Neighbours:
    """Follows the index as other processes add to it, make it again or delete it."""

    def __init__(self, store: Store, files: ModelFiles) -> None:
        self._store = store
        self._fingerprint = files.fingerprint
        self._folder = store.folder / FOLDER
        self._state: VectorState | None = None
        self._index: Future[VectorIndex] | None = None
        self._unindexed: dict[int, Floats] = {}
        self._follow()
        self.meaning = Meaning(load_encoder(files))

    def leads(self, text: str, reach: Reach, meanwhile: Callable[[], object]) -> Leads:
        """The nearest drawers by their own vectors and by their closets'. `meanwhile` runs while LanceDB loads."""
        self._follow()
        if self._index and not self._index.done():
            meanwhile()
        static, full = self.meaning.question_vectors(text)
        drawers, closets = self._from_index(static, full, reach)
        cosines = self._without_index(static, self._state.drawer if self._state and self._index else 0)
        for among, count in ((reach.allowed, _NEAR_DRAWERS), (reach.timely, _NEAR_IN_PERIOD)):
            passing = cosines.keys() if among is None else cosines.keys() & among
            drawers |= {n: cosines[n] for n in sorted(passing, key=lambda n: (-cosines[n], n))[:count]}
        return {"static": drawers, "closet": closets}

    def _follow(self) -> None:
        state = read_state(self._store)
        if state == self._state:
            return
        self._state, self._index, self._unindexed = state, None, {}
        if state is None:
            return
        if state.model != self._fingerprint:
            _warn(f"the vector index in {self._folder} is another model's")
        elif self._store.db.execute("SELECT 1 FROM drawers LIMIT 1 OFFSET ?", (_MADE_ON_THE_SPOT,)).fetchone():
            self._open()
        elif state.files and files_mark(self._folder) != state.files:
            _warn(f"the vector index in {self._folder} is missing or damaged")

    def _open(self) -> None:
        thread = ThreadPoolExecutor(1)
        self._index = thread.submit(VectorIndex, self._folder)
        thread.shutdown(wait=False)

    def _from_index(self, static: Floats, full: Floats, reach: Reach) -> tuple[dict[int, float], dict[int, float]]:
        for retry in (True, False):  # a writer may have dropped the version that was open
            if not self._index or not self._state:
                break
            try:
                index = self._index.result()
                drawers = index.nearest(DRAWERS, static, _NEAR_DRAWERS, reach.allowed)
                drawers |= index.nearest(DRAWERS, static, _NEAR_IN_PERIOD, reach.timely)
                return drawers, self._closets_drawers(index.nearest(CLOSETS, full, _NEAR_CLOSETS))
            except VectorIndexError as error:
                self._index = None
                if retry:
                    self._open()
                else:
                    mark_damaged(self._folder, self._state)
                    _warn(str(error))
        return {}, {}

    def _closets_drawers(self, cosines: dict[int, float]) -> dict[int, float]:
        query = f"SELECT key, drawer FROM closet_vectors JOIN closet_drawers USING (closet) WHERE key IN {LISTED}"
        rows = sorted(self._store.db.execute(query, (listed(cosines),)), key=lambda row: (-cosines[row[0]], -row[1]))
        return {drawer: cosines[key] for key, drawer in reversed(rows[:_NEAR_DRAWERS])}

    def _without_index(self, static: Floats, after: int) -> dict[int, float]:
        query = (
            "SELECT d.n, title FROM drawers d JOIN conversations c ON c.n = d.conversation"
            " WHERE d.n > ? ORDER BY d.n DESC LIMIT ?"
        )
        titles = dict(self._store.db.execute(query, (after, _MADE_ON_THE_SPOT)))
        known = {n: vector for n, vector in self._unindexed.items() if n in titles}
        for n, parts in parts_by_drawer(self._store.db, titles.keys() - known.keys()).items():
            known[n] = self.meaning.encoder.drawer_vector(titles[n], parts)
        self._unindexed = known
        return {n: float(vector @ static) for n, vector in known.items()}


def _warn(cause: str) -> None:
    log.warning("Search leans on keywords for now: %s. `palace mine` makes it again.", cause)
