"""Which handler meets which event. Each is loaded only for its own events, to save start-up time."""

from pathlib import Path

from palace.hooks.event import Event


def handle(palace: Path, event: Event) -> str:
    """The text to add to the chat, if any."""
    if not palace.is_dir():
        palace.mkdir(mode=0o700, parents=True, exist_ok=True)
    match event.name:
        case "SessionStart":
            from palace.hooks.starting import on_start

            return on_start(palace, event)
        case "UserPromptSubmit":
            from palace.hooks.recalling import on_prompt

            return on_prompt(palace, event)
        case "PostToolUse" | "PostToolUseFailure":
            from palace.hooks.recalling import on_tool

            return on_tool(palace, event)
        case "Stop" | "PreCompact" | "SessionEnd":
            from palace.hooks.keeping import on_pause

            on_pause(palace, event)
    return ""
