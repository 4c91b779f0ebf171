"""What came of the memory that was pushed into a chat, as its transcript tells."""

import json
import sqlite3
from typing import NamedTuple

from palace.formats.signatures import same_error
from palace.formats.store.chats import load_chat
from palace.formats.store.drawers import drawers_by_number
from palace.formats.words import content_words, zipf
from palace.pipeline.events.commands import same_step
from palace.pipeline.events.fixes import plain_step
from palace.pipeline.events.steps import Step, load_steps

_RARE = 3.5
_BORROWED_WORDS = 2
_NEXT_REPLIES = 3


class _Memory(NamedTuple):
    files: list[str]
    fixes: list[tuple[list[str], list[list[str]]]]
    """Each error's signatures, and the steps that solved it."""
    closed_in: int | None = None
    """The conversation that finished it."""
    text: str = ""


def score_chat(db: sqlite3.Connection, conversation: int, chat: str) -> None:
    """Replace a chat's verdicts. What was pushed after its last mined step has none yet."""
    pushed = db.execute(
        "SELECT item, min(time), max(signal = 'prefetched') FROM usage"
        " WHERE chat = ? AND item != '' AND signal IN ('shown', 'prefetched') GROUP BY item",
        (chat,),
    ).fetchall()
    db.execute("DELETE FROM verdicts WHERE chat = ?", (chat,))
    steps = load_steps(db, load_chat(db, conversation)) if pushed else []
    for item, time, prefetched in pushed:
        before, after = [step for step in steps if step.time < time], [step for step in steps if step.time >= time]
        if after:
            memory = _memory(db, item)
            hit = any(step.path in memory.files for step in after) if prefetched else None
            verdict = "taken_up" if hit or memory.closed_in == conversation else _verdict(memory, before, after)
            if any(item in step.text for step in after):
                verdict = "cited"
            db.execute("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?)", (chat, item, verdict, hit, time))


def _verdict(memory: _Memory, before: list[Step], after: list[Step]) -> str:
    done = [plain_step(step) for step in after if step.edited or step.action == "run"]
    if memory.fixes:
        errors = [step.error.signatures for step in (*before, *after) if step.error]
        needed = [steps for known, steps in memory.fixes if any(same_error(known, error) for error in errors)]
        if any(same_step(step, deed) for steps in needed for step in steps for deed in done):
            return "taken_up"
        return "ignored" if needed else "not_needed"
    fresh = set(memory.files) - {step.path for step in before}  # the file that brought the cue proves nothing
    return "taken_up" if any(step.path in fresh for step in after) or _borrows(memory, before, after) else "ignored"


def _borrows(memory: _Memory, before: list[Step], after: list[Step]) -> bool:
    """Whether the next replies use rare words that only the memory had."""
    rare = {word for word in content_words(memory.text) if zipf(word) < _RARE}
    earlier = " ".join(step.text for step in (*before, *after[:1]) if not step.is_call).lower() if rare else ""
    replies = " ".join([step.text for step in after if step.action == "reply"][:_NEXT_REPLIES]).lower()
    return sum(word in replies and word not in earlier for word in rare) >= _BORROWED_WORDS


def _memory(db: sqlite3.Connection, item: str) -> _Memory:
    """One that has since gone is empty."""
    if item[0] in "en":
        table = "events" if item[0] == "e" else "next_notes"
        query = f"SELECT t.files, c.conversation FROM {table} t LEFT JOIN events c ON c.id = t.closed_by WHERE t.id = ?"
        files, closed_in = db.execute(query, (item,)).fetchone() or ("[]", None)
        query = "SELECT signatures, steps FROM walls JOIN events e ON e.n = event WHERE e.id = ? AND fix != ''"
        return _Memory(json.loads(files), _fixes(db, query, item), closed_in)
    if item[0] == "l":
        return _Memory([], _fixes(db, "SELECT signatures, steps FROM lessons WHERE id = ?", item))
    texts = [text for (text,) in db.execute("SELECT text FROM closets WHERE id = ?", (item,))]
    numbers = [n for (n,) in db.execute("SELECT n FROM drawers WHERE id = ?", (item,))]
    return _Memory([], [], None, " ".join(texts + [drawer.text for drawer in drawers_by_number(db, numbers).values()]))


def _fixes(db: sqlite3.Connection, query: str, item: str) -> list[tuple[list[str], list[list[str]]]]:
    return [(json.loads(signatures), json.loads(steps)) for signatures, steps in db.execute(query, (item,))]
