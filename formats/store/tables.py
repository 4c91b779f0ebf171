"""Which tables are the record, and which can be made again from it. Every table is listed here, or a test fails.

`forget` searches the record and empties the rest; `doctor --repair` saves the record and makes the rest again.
"""

import sqlite3

RECORD = (
    *("meta", "sources", "checkpoints", "owner_names", "conversations", "blocks", "messages", "traces", "trash"),
    *("fact_entries", "corrections"),
    *("tombstones", "phrase_tombstones", "thaws"),
)
"""A table stands after those that it refers to."""

DERIVED = (
    *("drawers", "summaries"),
    *("claims", "closets", "closet_drawers", "closet_links"),
    *("facts", "entities"),
    "drawer_sizes",
)

KEYWORD_INDEX = ("drawer_words", "drawer_terms")
"""Virtual tables, which `clear_keywords` empties."""


def columns(db: sqlite3.Connection, table: str, of_type: str | None = None) -> list[str]:
    """A table's column names, quoted for SQL."""
    rows = db.execute("SELECT name, type FROM pragma_table_info(?)", (table,))
    return [f'"{name}"' for name, declared in rows if of_type in (None, declared)]
