"""Specialist agents: who they are, what their diaries say, and what each wakes up knowing."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime

from palace.formats.errors import PalaceError
from palace.formats.places import spelled, wing_names
from palace.formats.store.chats import load_chat
from palace.formats.store.core import Store
from palace.formats.store.corrections import corrections, is_muted
from palace.formats.text import one_line
from palace.formats.times import iso_day, to_datetime
from palace.formats.tokens import count_tokens, fit_tokens
from palace.wakeup.wake import wake_up

DIARY_ROOM = "diary"
_OWN_SHARE = 0.6
"""The most of its wake-up file that an agent's focus and diary may take."""

_LEAST_ENTRY_TOKENS = 12


@dataclass(frozen=True, slots=True, kw_only=True)
class Agent:
    name: str
    wing: str
    focus: str
    entries: int
    last_entry: datetime | None


@dataclass(frozen=True, slots=True, kw_only=True)
class DiaryEntry:
    id: str
    """Its first drawer's id, or its conversation's until it has a drawer."""
    date: datetime | None
    text: str


def list_agents(db: sqlite3.Connection) -> list[Agent]:
    """Those that were set up, and those that came with an imported diary."""
    rows = db.execute(
        "SELECT name, wing, focus FROM agents UNION ALL"
        " SELECT grp, max(source_wing), '' FROM conversations WHERE kind = 'diary' AND grp != ''"
        " AND grp COLLATE NOCASE NOT IN (SELECT name FROM agents) GROUP BY grp COLLATE NOCASE ORDER BY 1"
    )
    agents = []
    for name, wing, focus in rows.fetchall():
        kept = _entries(db, name)
        last = to_datetime(kept[0][2]) if kept else None
        agents.append(Agent(name=name, wing=wing, focus=focus, entries=len(kept), last_entry=last))
    return agents


def known_agent(db: sqlite3.Connection, name: str) -> Agent | None:
    return next((agent for agent in list_agents(db) if agent.name.casefold() == one_line(name).casefold()), None)


def find_agent(db: sqlite3.Connection, name: str) -> Agent:
    if agent := known_agent(db, name):
        return agent
    names = ", ".join(agent.name for agent in list_agents(db))
    raise PalaceError(f"There is no agent named {name!r}. The agents are: {names or 'none yet'}")


def read_diary(db: sqlite3.Connection, name: str, limit: int) -> list[DiaryEntry]:
    """The latest entries, newest first. They are read from the record, so an entry shows as soon as it is written."""
    entries: list[DiaryEntry] = []
    for n, key, started in _entries(db, find_agent(db, name).name)[:limit]:
        drawer = db.execute("SELECT id FROM drawers WHERE conversation = ? ORDER BY position", (n,)).fetchone()
        text = "\n".join(_untrashed(db, turn.key, turn.version, turn.text) for turn in load_chat(db, n).turns)
        entries.append(DiaryEntry(id=drawer[0] if drawer else key, date=to_datetime(started), text=text))
    return entries


def _entries(db: sqlite3.Connection, name: str) -> list[tuple[int, str, float | None]]:
    """An entry that has been cut and has no drawer is in the trash."""
    return db.execute(
        "SELECT n, id, started FROM conversations c WHERE kind = 'diary' AND grp = ? COLLATE NOCASE"
        " AND (state = 0 OR EXISTS (SELECT 1 FROM drawers WHERE conversation = c.n)) ORDER BY started DESC, n DESC",
        (name,),
    ).fetchall()


def _untrashed(db: sqlite3.Connection, key: str, version: str, text: str) -> str:
    query = "SELECT start, end FROM trash WHERE message = ? AND version = ? ORDER BY start DESC"
    for start, end in db.execute(query, (key, version)):
        text = text[:start] + text[end:]
    return text


def agent_wake_up(store: Store, name: str, budget: int | None = None) -> str:
    """The agent's focus and latest diary entries, then the wake-up file, all within `budget` tokens."""
    budget = store.settings.wake_up.budget if budget is None else budget
    with store.snapshot() as db:
        agent = find_agent(db, name)
        own = _own_lines(db, agent, int(budget * _OWN_SHARE))
        shared = db.execute(
            "SELECT 1 FROM drawers d JOIN conversations c ON c.n = d.conversation"
            " WHERE d.wing = ? COLLATE NOCASE AND c.kind != 'diary'",
            (agent.wing,),
        ).fetchone()
        wing = spelled(agent.wing, wing_names(db)) if shared else None
    left = budget - count_tokens(own)
    while count_tokens(text := own + wake_up(store, wing, left)) > budget:
        left -= 1
    return text


def _own_lines(db: sqlite3.Connection, agent: Agent, budget: int) -> str:
    head = fit_tokens(f"AGENT: {agent.name}" + (f" ({agent.focus})" if agent.focus else ""), budget // 2)
    text = f"{head}\n" if head else ""
    mutes = [mute.text for mute in corrections(db, "mute")]
    for entry in read_diary(db, agent.name, budget // _LEAST_ENTRY_TOKENS):
        left = budget - count_tokens(text) - 1
        if left >= _LEAST_ENTRY_TOKENS and not is_muted(entry.text, mutes):
            text += fit_tokens(f"DIARY {iso_day(entry.date)}: {one_line(entry.text)}", left) + "\n"
    return text
