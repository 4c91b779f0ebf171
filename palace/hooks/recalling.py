"""UserPromptSubmit, PostToolUse and PostToolUseFailure: a few dated lines at the moment of need, or silence."""

from collections.abc import Callable
from pathlib import Path

from palace.formats.live.chats import add_seen, chat_lock, read_seen
from palace.formats.live.wrapper import wrap
from palace.formats.store.core import Store
from palace.hooks.clients import CLAUDE_CODE
from palace.hooks.event import HookEvent

WAIT_SECONDS = 0.05
"""For a database that is locked, or for another hook of the same chat."""

_TURN_SECONDS = 0.25
Found = tuple[list[str], list[str]]
"""Lines, and the keys by which the chat will know that it has seen them."""


def on_prompt(palace: Path, event: HookEvent) -> str:
    if not (prompt := event.prompt()):
        return ""
    if event.client != CLAUDE_CODE:
        from palace.hooks.keeping import keep_up  # deferred: each event loads only its own

        keep_up(palace, event)
    from palace.importers.common.repository import repository_root, wing_of  # deferred: as above
    from palace.wakeup.live.projects import project_wing
    from palace.wakeup.live.prompt import recall_for_prompt

    def find(store: Store, seen: set[str]) -> Found:
        project = repository_root(event.cwd)
        wing = project_wing(store.db, project, wing_of(project))
        return recall_for_prompt(store, event.conversation, project, wing, prompt, seen)

    return _once(palace, event, "From earlier chats", find)


def on_tool(palace: Path, event: HookEvent) -> str:
    from palace.hooks.calls import calls_of  # deferred: as above
    from palace.wakeup.work.cues import MOST_LINES, recall_on_cue

    if not (calls := calls_of(event)):
        return ""

    def find(store: Store, seen: set[str]) -> Found:
        offers = {o.key: o.text for c in calls for o in recall_on_cue(store, event.conversation, event.cwd, c, seen)}
        return [*offers.values()][:MOST_LINES], [*offers][:MOST_LINES]

    return _once(palace, event, "Earlier work on this file" if calls[0].path else "This error was met before", find)


def _once(palace: Path, event: HookEvent, heading: str, find: Callable[[Store, set[str]], Found]) -> str:
    """Tool calls run side by side, so their hooks take turns, or two could show one line."""
    with Store(palace, wait=WAIT_SECONDS) as store, chat_lock(palace, event.chat, _TURN_SECONDS) as had:
        if not had:
            return ""
        with store.snapshot():
            lines, keys = find(store, read_seen(palace, event.chat))
        add_seen(palace, event.chat, keys)
    return wrap([(heading, lines)])
