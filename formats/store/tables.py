"""Which tables are the record, and which can be made again from it. Every table is listed here, or a test fails.

`forget` searches the record and empties the rest; `doctor --repair` saves the record and makes the rest again.
"""

import sqlite3

ENTRIES = ("owner_names", "fact_entries", "corrections")
"""Rows that people, agents and hooks add. One goes when it names what is forgotten, or holds a forgotten text."""

RECORD = (
    *("meta", "sources", "checkpoints", "conversations", "blocks", "messages", "traces", "trash"),
    *("tombstones", "phrase_tombstones", "thaws"),
    *ENTRIES,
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
