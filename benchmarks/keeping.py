"""What looking after a palace costs: redaction, freezing, thawing, backup, the check, and forgetting.

    python benchmarks/keeping.py EXPORT_FOLDER

Prints one JSON object. Times are this process's CPU seconds, except where workers share the work.
"""

import json
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from palace.doctor import examine
from palace.formats.store.core import DATABASE, Store
from palace.pipeline.mine import mine, rebuild
from palace.pipeline.record.erasing import shrink
from palace.pipeline.record.freezing import freeze, thaw
from palace.pipeline.record.redact import redact
from palace.pipeline.upkeep.backups import back_up
from palace.pipeline.upkeep.forget.forget import forget
from palace.pipeline.upkeep.forget.selection import Request

NOW = datetime(2100, 1, 1, tzinfo=UTC)
"""Late enough for everything to freeze."""


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    start = clock()
    work()
    return round(clock() - start, 2)


def texts(store: Store) -> list[str]:
    return [text for (text,) in store.db.execute("SELECT text FROM messages ORDER BY n")]


def figures(store: Store, backups: Path) -> dict[str, object]:
    original, database = texts(store), store.folder / DATABASE
    size = sum(len(text.encode()) for text in original)
    shrink(store)
    found: dict[str, object] = {"text_mb": round(size / 1e6, 1), "database_mb": round(database.stat().st_size / 1e6, 1)}
    found["redact_seconds"] = seconds(lambda: [redact(text) for text in original])
    found["doctor_seconds"] = seconds(lambda: examine(store.folder))
    found["backup_seconds"] = seconds(lambda: back_up(store, backups))
    found["freeze_seconds"] = seconds(lambda: freeze(store))
    found["frozen_share"] = round(store.db.execute("SELECT total(length(data)) FROM blocks").fetchone()[0] / size, 3)
    found["frozen_database_mb"] = round(database.stat().st_size / 1e6, 1)
    found["thaw_seconds"] = seconds(lambda: thaw(store))
    found["thawed_byte_for_byte"] = texts(store) == original
    (drawer,) = store.db.execute("SELECT min(id) FROM drawers").fetchone()
    forgetting = seconds(lambda: forget(store, Request(ids=(drawer,))), time.perf_counter)
    return found | {"forget_to_rebuild": round(forgetting / seconds(lambda: rebuild(store), time.perf_counter), 2)}


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with TemporaryDirectory() as scratch, Store(Path(scratch, "palace").resolve(), NOW, create=True) as store:
        mine(store, [sys.argv[1]])
        print(json.dumps(figures(store, Path(scratch)), indent=2))


if __name__ == "__main__":
    main()
