"""Which wing a project's memory is in."""

import sqlite3


def project_wing(db: sqlite3.Connection, project: str, name: str = "") -> str | None:
    """Where the project's latest chats were filed, so that a renamed wing is followed; else the wing called `name`."""
    row = db.execute(
        "SELECT wing FROM drawers WHERE wing != 'misc' AND conversation IN"
        " (SELECT n FROM conversations WHERE project != '' AND project = ? ORDER BY updated DESC LIMIT 5)"
        " GROUP BY wing ORDER BY count(*) DESC, wing",
        (project,),
    ).fetchone()
    row = row or db.execute("SELECT wing FROM drawers WHERE wing IN (?, ?)", (name, name.lower())).fetchone()
    return str(row[0]) if row else None
