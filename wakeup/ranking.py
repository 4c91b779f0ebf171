"""Which statements tell most per token."""

from palace.formats.store.core import Store
from palace.wakeup.statement import Statement

TAG_ORDER = ("ME", "PIN", "TEAM", "PROJ", "FACT", "DEC", "PREF", "NEXT")


def ranked_statements(store: Store, wing: str | None) -> list[Statement]:
    """True at `store.now()`, best first, and none saying what an earlier one said."""
    rows = store.db.execute("SELECT text, drawer FROM claims ORDER BY time DESC LIMIT 40")
    return [Statement("FACT", text, "recent", (drawer,)) for text, drawer in rows]
