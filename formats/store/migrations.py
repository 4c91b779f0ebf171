"""The steps from one format version of `palace.db` to the next."""

import sqlite3
from collections.abc import Callable


def _to_format_2(db: sqlite3.Connection) -> None:
    from palace.formats.store.format_2 import migrate  # deferred: start-up time

    migrate(db)


MIGRATIONS: tuple[Callable[[sqlite3.Connection], None], ...] = (_to_format_2,)
"""Step n takes version n + 1 to n + 2, inside one transaction. Append only, and keep `schema/` equal to the result."""
