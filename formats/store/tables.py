"""Which tables are the record, and which can be made again from it. Every table is listed here, or a test fails.

`forget` searches the record and empties the rest; `doctor --repair` saves the record and makes the rest again.
"""

import sqlite3

ENTRIES = (
    *("owner_names", "fact_entries", "corrections", "statements", "anchors", "disowned"),
    *("agents", "renames", "filings", "held_places"),
)
"""Rows that people and agents add. One goes when it names what is forgotten, or holds a forgotten text."""

BOOKKEEPING = ("checkpoints", "usage", "model_answers")
"""Rows that palace keeps for itself, and cannot make again. They go as entries do."""

RECORD = (
    *("meta", "sources", "conversations", "blocks", "messages", "traces", "trash"),
    *("tombstones", "phrase_tombstones", "last_uses"),
    *ENTRIES,
    *BOOKKEEPING,
)
"""A table stands after those that it refers to."""

DERIVED = (
    *("drawers", "summaries", "topics"),
    *("claims", "closets", "closet_drawers", "closet_parts", "closet_links"),
    *("vocabularies", "facts", "fact_sources", "suspected_changes", "entities"),
    *("drawer_sizes", "closet_vectors"),
    *("events", "event_drawers", "event_anchors", "walls", "lessons", "next_notes", "verdicts", "salience"),
)

KEYWORD_INDEX = ("drawer_words", "drawer_terms")
"""Virtual tables, which `clear_keywords` empties."""


def columns(db: sqlite3.Connection, table: str, of_type: str | None = None) -> list[str]:
    """A table's column names, quoted for SQL."""
    rows = db.execute("SELECT name, type FROM pragma_table_info(?)", (table,))
    return [f'"{name}"' for name, declared in rows if of_type in (None, declared)]
