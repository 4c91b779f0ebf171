"""Which handler meets which event. Each is loaded only for its own events, to save start-up time."""

from pathlib import Path

from palace.formats.live.chats import hold, take_held
from palace.formats.store.core import DATABASE, Store
from palace.hooks.clients import STARTS_AT_PROMPT
from palace.hooks.event import HookEvent

_CREATE_SECONDS = 1


def handle(palace: Path, event: HookEvent) -> str:
    """The text to add to the chat, if any."""
    if not (palace / DATABASE).exists():  # the database comes first, as it is what makes a folder a palace
        Store(palace, create=True, wait=_CREATE_SECONDS).close()
    match event.name:
        case "SessionStart":
            from palace.hooks.starting import on_start

            if event.client not in STARTS_AT_PROMPT:
                return on_start(palace, event)
            hold(palace, event.chat, on_start(palace, event))
        case "UserPromptSubmit":
            from palace.hooks.recalling import on_prompt

            recalled = on_prompt(palace, event)
            return (take_held(palace, event.chat) + recalled).strip() if event.client in STARTS_AT_PROMPT else recalled
        case "PostToolUse" | "PostToolUseFailure":
            from palace.hooks.recalling import on_tool

            return on_tool(palace, event)
        case "Stop" | "PreCompact" | "SessionEnd":
            from palace.hooks.keeping import on_pause

            on_pause(palace, event)
    return ""
