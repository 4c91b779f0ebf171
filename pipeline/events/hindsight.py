"""One pass over outcomes, lessons and salience. Its result depends on the record and the clock alone."""

import sqlite3

from palace.formats.store.core import Store
from palace.formats.store.sql import LISTED, listed
from palace.formats.store.usage import absorb_uses, note_last_uses
from palace.pipeline.events.closing import close_events
from palace.pipeline.events.lessons import distil_lessons
from palace.pipeline.events.verdicts import score_chat

_EVIDENCE = """
    SELECT item, total(lift), max(used) FROM (
        SELECT item, CASE verdict WHEN 'cited' THEN 0.25 WHEN 'taken_up' THEN 0.15 WHEN 'ignored' THEN -0.1 END AS lift,
            CASE WHEN verdict IN ('cited', 'taken_up') THEN time ELSE 0 END AS used FROM verdicts
        UNION ALL
        SELECT item, CASE signal WHEN 'opened' THEN 0.1 * count(DISTINCT CAST(time / 86400 AS INTEGER)) END, max(time)
            FROM usage WHERE signal IN ('found', 'opened') GROUP BY item, signal
    ) GROUP BY item
"""
_MOST_LIFT = 0.5


def review(store: Store, conversations: list[int] | None = None) -> int:
    """Go over the projects and chats of these conversations, or all. Returns how many outcomes changed."""
    absorb_uses(store)
    chosen, values = ("1", ()) if conversations is None else (f"c.n IN {LISTED}", (listed(conversations),))
    with store.transaction(changes=False) as db:
        query = "SELECT DISTINCT e.project FROM conversations c JOIN events e ON e.conversation = c.n"
        projects = db.execute(f"{query} WHERE {chosen}", values).fetchall()
        changed = sum(close_events(store, project) for (project,) in projects)
        distil_lessons(db)
        if conversations is None:
            db.execute("DELETE FROM verdicts")
        query = "SELECT n, id FROM conversations c WHERE EXISTS (SELECT 1 FROM usage WHERE chat = c.id)"
        for n, chat in db.execute(f"{query} AND {chosen}", values).fetchall():
            score_chat(db, n, chat)
        _weigh(db)
    return changed


def _weigh(db: sqlite3.Connection) -> None:
    wanted = {
        item: (round(max(-_MOST_LIFT, min(_MOST_LIFT, lift)), 2), used) for item, lift, used in db.execute(_EVIDENCE)
    }
    stored = {item: (lift, used) for item, lift, used in db.execute("SELECT item, lift, used FROM salience")}
    changed = {item: values for item, values in wanted.items() if stored.get(item) != values}
    db.executemany("DELETE FROM salience WHERE item = ?", [(item,) for item in stored.keys() - wanted.keys()])
    db.executemany("INSERT OR REPLACE INTO salience VALUES (?, ?, ?)", [(k, *v) for k, v in changed.items()])
    note_last_uses(db, {item: used for item, (_, used) in changed.items() if used})
