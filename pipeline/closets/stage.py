"""Closets for the conversations of a run."""

from palace.formats.ids import make_id
from palace.formats.tokens import count_tokens
from palace.pipeline.stage import Run


def settle_closets(run: Run) -> None:
    with run.store.transaction() as db:
        db.execute("DELETE FROM closets")
        for drawer, key, wing, room, time, text in db.execute(
            "SELECT d.n, d.id, wing, room, d.time, 'FACT: ' || group_concat(text, ' | ')"
            " FROM claims JOIN drawers d ON d.n = drawer GROUP BY d.n"
        ).fetchall():
            row = (make_id("c", key), wing, room, time, count_tokens(text), text)
            n = db.execute("INSERT INTO closets VALUES (NULL, ?, ?, ?, 'facts', ?, 0.5, ?, '[]', ?)", row).lastrowid
            db.execute("INSERT INTO closet_drawers VALUES (?, ?)", (n, drawer))
