"""The vectors in LanceDB: a static one for each drawer, and a full one for each closet. They hold no text.

This is the one module that imports lancedb, which takes about two seconds.
"""

import os
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from palace.formats.store.vector_state import VectorIndexError

DRAWERS, CLOSETS = "drawers", "closets"

_OPTIONS = {"new_table_data_storage_version": "2.2"}
_TOLERATED_VERSIONS = 40
_LONGEST_LIST = 4000
"""A longer list of keys is slow as a filter, so more vectors are fetched instead and the others dropped."""

INDEXED_FROM = 100_000
"""Up to so many vectors, comparing with each takes a small part of a search."""

_UNINDEXED_SHARE = 0.05
_PARTITIONS, _PROBED = 64, 24
"""Few and large, since the neighbours of a short question's static vector lie far apart."""

_REFINED = 2
"""So many times the vectors asked for are taken from the index, and compared again in full."""


def load_lancedb() -> Any:
    os.environ.setdefault("LANCEDB_LOG", "off")  # read at import; its faults reach us as exceptions
    import lancedb  # deferred: start-up time

    return lancedb


class VectorIndex:
    """Each table has a whole-number `key` and a `vector` of length 1. Writers hold the palace's lock."""

    def __init__(self, folder: Path) -> None:
        lancedb = load_lancedb()
        self._folder = folder
        self._tables: dict[str, Any] = {}
        with self._guarded():
            self._db = lancedb.connect(folder.resolve(), storage_options=_OPTIONS)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:  # damage surfaces as nearly any class, a Rust panic's among them
            if isinstance(error, KeyboardInterrupt | SystemExit):
                raise
            cause = str(error).strip().partition("\n")[0].partition(", /")[0][:160]
            raise VectorIndexError(f"the vector index in {self._folder} cannot be used ({cause})") from error

    def _table(self, name: str) -> Any:
        if name not in self._tables:
            self._tables[name] = self._db.open_table(name)
        return self._tables[name]

    def create(self, name: str, dimensions: int) -> None:
        import pyarrow as pa  # deferred: start-up time

        schema = pa.schema([("key", pa.int64()), ("vector", pa.list_(pa.float16(), dimensions))])
        with self._guarded():
            self._tables[name] = self._db.create_table(name, schema=schema)

    def add(self, name: str, keys: Sequence[int], vectors: NDArray[np.float32]) -> None:
        import pyarrow as pa  # deferred: start-up time

        column = pa.FixedSizeListArray.from_arrays(pa.array(vectors.astype(np.float16).ravel()), vectors.shape[1])
        with self._guarded():
            self._table(name).add(pa.table({"key": pa.array(keys, pa.int64()), "vector": column}))

    def keys(self, name: str) -> set[int]:
        with self._guarded():
            return set(self._table(name).search().select(["key"]).limit(None).to_arrow()["key"].to_pylist())

    def remove(self, name: str, keys: Collection[int]) -> None:
        if keys:
            with self._guarded():
                self._table(name).delete(_among(keys))

    def is_cluttered(self, name: str) -> bool:
        with self._guarded():
            return len(self._table(name).list_versions()) > _TOLERATED_VERSIONS

    def compact(self, name: str) -> None:
        """Merge the writes and drop old versions. A reader of one of those must open the index again."""
        with self._guarded(), warnings.catch_warnings(action="ignore", category=UserWarning):
            self._table(name).optimize(cleanup_older_than=timedelta(0))

    def index_if_large(self, name: str) -> None:
        """Sort a large table into partitions of 8-bit vectors. Vectors added later are searched one by one."""
        from lancedb.index import IvfSq  # deferred: start-up time

        with self._guarded():
            table = self._table(name)
            if (rows := table.count_rows()) < INDEXED_FROM:
                return
            if not (index := next(iter(table.list_indices()), None)):
                config = IvfSq(distance_type="dot", num_partitions=_PARTITIONS, max_iterations=10)
                table.create_index("vector", config=config)
            elif table.index_stats(index.name).num_unindexed_rows > _UNINDEXED_SHARE * rows:
                self.compact(name)

    def verify(self) -> None:
        """Read every vector, and see that it has its length."""
        with self._guarded():
            for name in (DRAWERS, CLOSETS):
                for batch in self._table(name).search().limit(None).to_batches():
                    column = batch["vector"]
                    vectors = column.flatten().to_numpy().astype(np.float32).reshape(-1, column.type.list_size)
                    lengths = np.linalg.norm(vectors, axis=1)
                    if not np.all((lengths == 0) | (abs(lengths - 1) < 0.01)):
                        raise ValueError(f"vectors of {name} have been overwritten")

    def nearest(
        self, name: str, vector: NDArray[np.float32], count: int, among: Collection[int] | None = None
    ) -> dict[int, float]:
        """The cosine of the nearest vectors, by key, nearest first."""
        if among is not None and not among:
            return {}
        with self._guarded():
            query = self._table(name).search(vector).distance_type("dot").select(["key", "_distance"]).limit(count)
            query = query.nprobes(_PROBED if among is None else _PARTITIONS).refine_factor(_REFINED)
            if among is not None and len(among) <= _LONGEST_LIST:
                query = query.where(_among(among), prefilter=True)
            elif among is not None:
                first, last = min(among), max(among)
                spare = 2 * (last - first + 1) // len(among)
                query = query.where(f"key BETWEEN {first:d} AND {last:d}", prefilter=True).limit(count * spare)
            found = query.to_arrow()
            pairs = zip(found["key"].to_pylist(), found["_distance"].to_pylist(), strict=True)
            return dict([(key, 1 - distance) for key, distance in pairs if among is None or key in among][:count])


def _among(keys: Iterable[int]) -> str:
    return f"key IN ({','.join(str(int(key)) for key in keys)})"
