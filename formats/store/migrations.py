"""The steps from one format version of `palace.db` to the next."""

import sqlite3
from collections.abc import Callable

MIGRATIONS: tuple[Callable[[sqlite3.Connection], None], ...] = ()
"""Step n takes version n + 1 to n + 2, inside one transaction. Append only, and keep `schema/` equal to the result."""
