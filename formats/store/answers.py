"""What the optional model answered, kept by a hash of what it was asked about, so that a rebuild pays nothing."""

import json
import sqlite3
from typing import Any

from palace.formats.ids import digest


def content_key(task: str, text: str) -> str:
    return digest(task, text, size=16)


def answers_for(db: sqlite3.Connection, conversation: int) -> dict[str, Any]:
    """A conversation's answers, by content key."""
    rows = db.execute("SELECT content, answer FROM model_answers WHERE conversation = ?", (conversation,))
    return {content: json.loads(answer) for content, answer in rows}


def known_answer(db: sqlite3.Connection, content: str) -> Any:
    """The answer that any conversation has for this content, or None."""
    row = db.execute("SELECT answer FROM model_answers WHERE content = ? LIMIT 1", (content,)).fetchone()
    return json.loads(row[0]) if row else None


def keep_answer(db: sqlite3.Connection, conversation: int, content: str, answer: object) -> None:
    """Nothing is kept for a conversation that was erased while the model was answering."""
    db.execute(
        "INSERT OR REPLACE INTO model_answers SELECT n, ?, ? FROM conversations WHERE n = ?",
        (content, json.dumps(answer, ensure_ascii=False), conversation),
    )
