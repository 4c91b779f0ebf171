"""Notes, agents and their diaries: what is entered by hand and comes from no export.

An entry joins the record in one short transaction, without the writer's lock, so it is safe as soon as the call
returns and never waits for a long `mine`. `catch_up` then makes it searchable.
"""

from contextlib import ExitStack
from typing import NamedTuple

from palace.formats.errors import PalaceError
from palace.formats.ids import digest
from palace.formats.places import parse_place, room_names, spelled, tidy_path, wing_names
from palace.formats.records import Conversation, Message
from palace.formats.store.core import Store
from palace.formats.store.recording import conversation_id
from palace.formats.text import one_line
from palace.formats.times import iso_day, to_datetime
from palace.pipeline.mine import derive
from palace.pipeline.record.intake import Intake, clean
from palace.wakeup.agents import DIARY_ROOM, Agent, find_agent, known_agent

SOURCE = "entered"
MOST_CHARACTERS = 100_000
_NAME_CHARACTERS = 60
_DEEPEST = 10
_FOCUS_CHARACTERS = 300
_QUICK_BACKLOG = 20
"""More unfinished conversations than this are a long job, such as a `mine` that was killed."""


class Entered(NamedTuple):
    conversation: str
    new: bool


def add_note(store: Store, text: str, wing: str = "", room: str = "") -> Entered:
    """Keep `text` word for word. Without a wing, it is filed like any chat. The same note twice stands once."""
    text, wing, room = _checked(text), tidy_path(clean(wing)), tidy_path(clean(room))
    _check_names(*f"{wing}/{room}".split("/"))
    if wing:
        wing, room = parse_place(f"{wing}/{room}")
        wing = spelled(wing, wing_names(store.db)) or wing
        room = spelled(room, room_names(store.db, wing)) or room
    key = f"note-{digest(wing.casefold(), room.casefold(), text)}"
    message = Message(key, "user", "", text, to_datetime(store.now()), 0)
    return _record(store, Conversation(SOURCE, key, "", [message], kind="note", wing=wing, room=room))


def write_diary(store: Store, name: str, text: str, focus: str = "") -> Entered:
    """Add to an agent's diary, setting the agent up if it is new. The same entry twice in a day stands once."""
    text = _checked(text)
    with store.transaction():
        agent = set_agent(store, name, focus=focus or None)
        key = f"diary-{digest(agent.name.casefold(), iso_day(store.now()), text)}"
        message = Message(key, "assistant", agent.name, text, to_datetime(store.now()), 0)
        entry = Conversation(SOURCE, key, "", [message], kind="diary", group=agent.name, wing=agent.wing)
        entry.room = DIARY_ROOM
        return _record(store, entry)


def set_agent(store: Store, name: str, *, wing: str | None = None, focus: str | None = None) -> Agent:
    """Set an agent up, or change what is given. A new agent's wing is named after it."""
    name = one_line(clean(name))
    if not 0 < len(name) <= _NAME_CHARACTERS or "/" in name + (wing or ""):
        raise PalaceError(f"An agent needs a name of 1 to {_NAME_CHARACTERS} characters, and no / in it or its wing")
    _check_names(wing or "")
    with store.transaction(changes=False) as db:
        old = known_agent(db, name)
        name, old_wing, old_focus = (old.name, old.wing, old.focus) if old else (name, "", "")
        wing = tidy_path(clean(wing or "")) or old_wing or name.lower()
        focus = old_focus if focus is None else one_line(clean(focus), _FOCUS_CHARACTERS)
        db.execute(
            "INSERT OR REPLACE INTO agents VALUES (?, ?, ?)", (name, spelled(wing, wing_names(db)) or wing, focus)
        )
        return find_agent(db, name)


def catch_up(store: Store, wait: float = 2) -> bool:
    """Derive what is unfinished, unless another writer is at work or there is a lot. Says whether it did."""
    with ExitStack() as held:
        try:
            held.enter_context(store.writer(on_wait=lambda: None, timeout=wait))
        except PalaceError:
            return False
        if store.db.execute("SELECT count(*) FROM conversations WHERE state < 2").fetchone()[0] > _QUICK_BACKLOG:
            return False
        derive(store, vectors=False)
    return True


def drawer_ids(store: Store, conversation: str) -> list[str]:
    query = "SELECT d.id FROM drawers d JOIN conversations c ON c.n = d.conversation WHERE c.id = ? ORDER BY position"
    return [key for (key,) in store.db.execute(query, (conversation,))]


def _checked(text: str) -> str:
    if not text.strip():
        raise PalaceError("There is no text to keep")
    if len(text) > MOST_CHARACTERS:
        raise PalaceError(f"An entry may have {MOST_CHARACTERS:,} characters. Put more in a file, and `palace mine` it")
    return clean(text)


def _check_names(*names: str) -> None:
    if len(names) > _DEEPEST or any(len(name) > _NAME_CHARACTERS for name in names):
        raise PalaceError(f"A place may have {_DEEPEST} levels, each named in up to {_NAME_CHARACTERS} characters")


def _record(store: Store, conversation: Conversation) -> Entered:
    key = conversation_id(conversation)
    with store.transaction() as db:
        if db.execute("SELECT 1 FROM conversations WHERE id = ?", (key,)).fetchone():
            return Entered(key, new=False)
        intake = Intake(store)
        intake.take([conversation])
        if not intake.report.added:
            raise PalaceError("This was erased with `palace forget`, so it is not kept again")
    return Entered(key, new=True)
