"""A palace with several copies of each drawer, for timing search without mining so much. It is fit for nothing else.

Every word's postings grow in full. Each copy of a chat has a title of its own, so the model reads it anew, and each
copy's vector is mixed with a random other's, so there are no ties. Claims, closets and facts are not copied.
"""

import shutil
from pathlib import Path

import numpy as np

from palace.formats.store.core import Store
from palace.formats.store.parts import parts_by_drawer
from palace.formats.store.vector_index import DRAWERS, VectorIndex, load_lancedb
from palace.formats.store.vector_state import FOLDER, files_mark, read_state, write_state
from palace.pipeline.index.keywords import entry_of
from palace.wakeup.search.model.embedding import unit

_MIXED_IN = 0.6


def multiply(source: Path, target: Path, times: int) -> None:
    shutil.copytree(source, target)
    with Store(target) as store:
        db = store.db
        drawers, chats = db.execute("SELECT max(n), (SELECT max(n) FROM conversations) FROM drawers").fetchone()
        entries = {n: entry_of("", parts) for n, parts in parts_by_drawer(db, range(drawers + 1)).items()}
        stored = load_lancedb().connect(target / FOLDER).open_table(DRAWERS).to_arrow()
        keys = stored["key"].to_numpy()
        vectors = stored["vector"].combine_chunks().flatten().to_numpy().astype(np.float32).reshape(len(keys), -1)
        index, chance = VectorIndex(target / FOLDER), np.random.default_rng(0)
        for copy in range(1, times):
            shift = {"copy": copy, "chats": chats, "drawers": drawers}
            with store.transaction():
                _copy_rows(store, shift)
                words = ((n + copy * drawers, *entry) for n, entry in sorted(entries.items()))
                db.executemany("INSERT INTO drawer_words (rowid, said, rest, heading) VALUES (?, ?, ?, ?)", words)
            index.add(DRAWERS, keys + copy * drawers, unit(vectors + _MIXED_IN * chance.permutation(vectors)))
        index.index_if_large(DRAWERS)
        write_state(store, read_state(store)._replace(drawer=times * drawers, files=files_mark(target / FOLDER)))


def _copy_rows(store: Store, shift: dict[str, int]) -> None:
    drawer, chat, key = "+ :copy * :drawers", "+ :copy * :chats", "id || '-' || :copy"
    for table, changed, original in (
        ("conversations", {"n": f"n {chat}", "id": key, "title": "title || ' ' || :copy"}, "n <= :chats"),
        ("drawers", {"n": f"n {drawer}", "id": key, "conversation": f"conversation {chat}"}, "n <= :drawers"),
        ("drawer_sizes", {"drawer": f"drawer {drawer}"}, "drawer <= :drawers"),
    ):
        columns = (changed.get(name, name) for _, name, *_ in store.db.execute(f"PRAGMA table_info({table})"))
        store.db.execute(f"INSERT INTO {table} SELECT {', '.join(columns)} FROM {table} WHERE {original}", shift)
