"""Tools for notes, diaries and working memory. A docstring here is what the model reads.

The pipeline is imported by the tools that write, since listing the tools must be quick.
"""

import re
import time
from pathlib import Path
from typing import TYPE_CHECKING

from palace.formats.errors import PalaceError
from palace.formats.live.chats import chat_name, short_name
from palace.formats.live.memory import KEPT_ITEMS, WorkingMemory, chats_since
from palace.formats.live.sizes import clip
from palace.formats.text import one_line
from palace.formats.times import DAY
from palace.importers.common.repository import repository_root
from palace.mcp.connection import Connection
from palace.mcp.results import budgeted, day, some, within
from palace.pipeline.events.live.working import editing
from palace.pipeline.record.redact import redact
from palace.wakeup import agents
from palace.wakeup.live import working

if TYPE_CHECKING:
    from palace.pipeline.upkeep.notes import Entered

_WAIT_SECONDS = 15
_MOST_ENTRIES = 50
_CITED_DRAWERS = 5
_ITEM_TOKENS = 60
_CLEAR = "-"


class Keeping:
    def __init__(self, connection: Connection, project: str) -> None:
        self._connection = connection
        self._project = repository_root(project) if project else ""

    def add_drawer(self, content: str, wing: str = "", room: str = "") -> str:
        """Keep text word for word, less any secrets. With no wing it is filed by its content."""
        from palace.pipeline.upkeep.notes import add_note

        return self._report(add_note(self._connection.store, content, wing, room))

    def delete_drawer(self, id: str) -> str:
        """Move a drawer to the trash, from which the user can restore it."""
        from palace.hooks.saver import finish_soon
        from palace.pipeline.upkeep.trash import trash_drawers

        store = self._connection.store
        (key,) = trash_drawers(store, [id.strip("[] ")], _WAIT_SECONDS)
        finish_soon(store)
        return f"Moved {key} to the trash. To undo: palace trash restore {key}"

    def diary_write(self, agent: str, entry: str, focus: str = "") -> str:
        """Add an entry, best in AAAK, to a specialist agent's lasting diary. A new name sets the agent up."""
        from palace.pipeline.upkeep.notes import write_diary

        return self._report(write_diary(self._connection.store, agent, entry, focus))

    def diary_read(self, agent: str, limit: int = 10) -> str:
        """An agent's latest diary entries, newest first."""
        with self._connection.store.snapshot() as db:
            entries = agents.read_diary(db, agent, within(limit, _MOST_ENTRIES))
        return budgeted((f"[{entry.id}] {day(entry.date)} {entry.text}" for entry in entries), "The diary is empty.")

    def list_agents(self) -> str:
        """The specialist agents, with their wings and focus."""
        lines = (
            f"{a.name}: wing {a.wing}, {a.entries} entries" + (f", focus: {a.focus}" if a.focus else "")
            for a in agents.list_agents(self._connection.store.db)
        )
        return budgeted(lines, "There are no agents yet. diary_write sets one up.")

    def working_memory(
        self,
        chat: str = "",
        full: bool = False,
        focus: str = "",
        decisions: str = "",
        progress: str = "",
        numbers: str = "",
        details: str = "",
    ) -> str:
        """Read or edit this chat's notes, which outlive compaction. chat: the id given at its start, or a name you pick. A field given is replaced (a | b for lists, - clears). full adds details and last turns."""  # noqa: E501
        palace = self._connection.store.folder
        with editing(palace, self._find_chat(palace, chat.strip()), wait=_WAIT_SECONDS) as memory:
            _edit(memory, focus, decisions, progress, numbers, details)
        lines = working.glance(memory)
        if full or details:
            lines += working.details(memory) + working.last_turns(memory)
        return "\n".join(lines) or "Working memory is empty."

    def _find_chat(self, palace: Path, given: str) -> str:
        """The server is not told which chat calls it, so it never guesses between two."""
        if given:
            name = chat_name(given)
            found = [chat for chat, _ in chats_since(palace, 0) if short_name(chat) == name] or [name]
        else:
            today = chats_since(palace, time.time() - DAY) if self._project else ()
            found = [chat for chat, memory in today if memory.project == self._project and not memory.ended]
        if len(found) != 1:
            raise PalaceError("Give chat: this chat's id, from its start; or if it has none, a name that you keep to")
        return found[0]

    def _report(self, entered: "Entered") -> str:
        from palace.hooks.saver import finish_soon
        from palace.pipeline.upkeep.notes import drawer_ids

        store = self._connection.store
        done = finish_soon(store)
        if ids := drawer_ids(store, entered.conversation):
            return f"{'Kept' if entered.new else 'Already kept'} as {some(ids, _CITED_DRAWERS)}"
        if done and not entered.new:
            raise PalaceError("This text is in the trash. The user can bring it back with `palace trash restore`")
        return f"Kept as {entered.conversation}. Search will find it once the palace is no longer busy."


def _edit(memory: WorkingMemory, focus: str, decisions: str, progress: str, numbers: str, details: str) -> None:
    if focus:
        memory.chosen_focus = _text(focus)
    if decisions:
        memory.decisions = _items(decisions)
    if progress:
        memory.chosen_progress = _text(progress)
    if numbers:
        memory.numbers = _items(numbers)
    if details:
        memory.details = _text(details, working.DETAILS_TOKENS)
    if focus or decisions or progress or numbers or details:
        memory.updated = time.time()


def _text(given: str, budget: int = _ITEM_TOKENS) -> str:
    return "" if given.strip() == _CLEAR else clip(one_line(redact(given)), budget)


def _items(given: str) -> list[str]:
    return [text for item in re.split(r"[|\n]", redact(given)) if (text := _text(item))][-KEPT_ITEMS:]
