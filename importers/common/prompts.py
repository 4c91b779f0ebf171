"""What a person typed to a coding agent, less the machine text around it. Hooks use this, so it imports little."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from palace.importers.common.fields import Record, paragraphs, record_of, records_of, text_of

_WRAPPERS = (
    *("system-reminder", "task-notification", "local-command-caveat", "local-command-stdout", "local-command-stderr"),
    *("bash-stdout", "bash-stderr", "ide_opened_file", "ide_selection", "user-prompt-submit-hook", "palace-memory"),
    *("environment_context", "user_instructions", "turn_aborted", "user_shell_command", "subagent_notification"),
    *("session_context", "hook_context"),
)
"""Ids are made from a prompt less these, so the list must not change. A new one goes in `_ENVELOPES`."""

_OPENING = f"<({'|'.join(_WRAPPERS)})(?: [^<>\\n]{{0,200}})?>|```"
_CLIENT_ORIGINS = ("task", "system", "hook", "auto")
_AGENT_ORIGINS = ("agent", "peer", "coordinator", "channel")

_ENVELOPES = (
    *("heartbeat", "tick", "scheduled-task", "hook_prompt", "goal_context", "codex_internal_context", "user_action"),
    *("recommended_plugins", "external_codex_apps", "previous_cards", "in-app-browser-context", "skill"),
    *("ide_diagnostics", "mcp-resource-update", "state_snapshot"),
)
"""Elements that a client puts at the start of a prompt. Further in, the same names may be the person's own XML."""

_ENVELOPE = rf"\s*<({'|'.join(_ENVELOPES)})(?: [^<>]{{0,500}})?>.*?</\1>\s*"
_AGENT_MESSAGE = (
    r"<(teammate-message|agent-message|cross-session-message|codex_delegation|channel(?= source=))([^<>]{0,900})>"
    r"(.*?)(?:</\1>|\Z)"
)
_PASTE = r"(?<![`\"'“])<(pasted[_-](?:content|text))((?: [^<>\n]{0,200})?)>"
_NOTICES = (
    *("This session is being continued from a previous conversation", "Another language model started to solve"),
    *("Caveat: The messages below were generated", "Stop hook feedback:", "Base directory for this skill:"),
    *("System: Please continue.", "# Files mentioned by the user:", "# In app browser:", "# Chrome tabs:"),
    *("Read the output file to retrieve the result:", "Full transcript available at:"),
)
_PLAN = (
    r"(?:Implement the following plan:|PLEASE IMPLEMENT THIS PLAN:|A previous agent produced the plan below.*)\n+(?=.)"
)
_AFTER_PLAN = r"\n+If you need specific details from before exiting plan mode"


def without_wrappers(text: str) -> str:
    """`text` less each injected element. A tag that is unclosed, quoted or in a code fence is the person's own."""
    if "<" not in text:
        return text
    opening = re.compile(_OPENING)
    kept, start, at = [], 0, 0
    unclosed: set[str] = set()
    while found := opening.search(text, at):
        at, closing = found.end(), f"</{found[1]}>" if found[1] else "```"
        if closing in unclosed or (found[1] and text[found.start() - 1 : found.start()] in ("`", '"', "'", "“")):
            continue
        if (end := text.find(closing, at)) < 0:
            unclosed.add(closing)
            continue
        at = end + len(closing)
        if found[1]:
            kept.append(text[start : found.start()])
            start = at
    return "".join([*kept, text[start:]]).strip() if kept else text


class Piece(NamedTuple):
    """A part of what stands in the user's turn."""

    text: str
    bot: str = ""
    """The name of the program that wrote it, if the person did not."""
    is_pasted: bool = False


def pieces(prompt: str, *, is_headless: bool = False) -> list[Piece]:
    """A prompt taken apart by who wrote what: any typed words first, then each paste; or another agent's messages.

    Machine text with nothing worth finding gives no piece. `is_headless` says that a script may have sent the prompt.
    """
    if prompt.lstrip().startswith(_NOTICES) or re.match(r"Automation: .*\nAutomation ID: ", prompt):
        return []
    if plan := re.match(_PLAN, prompt):
        return [Piece(re.split(_AFTER_PLAN, prompt[plan.end() :])[0].strip(), "plan")]
    while envelope := re.match(_ENVELOPE, prompt, re.DOTALL):
        prompt = prompt[envelope.end() :]
    if re.match(rf"(?:[^\n]{{0,80}}sent a message[^\n]{{0,40}}:)?\s*{_AGENT_MESSAGE}", prompt, re.DOTALL):
        return list(_agent_messages(prompt))
    typed, pasted = [], []
    while found := re.search(_PASTE, prompt):
        text, closed, rest = prompt[found.end() :].partition(f"</{found[1]}{found[2]}>")
        if not closed:
            text, closed, rest = text.partition(f"</{found[1]}>")
        if not closed:
            break
        typed.append(prompt[: found.start()].strip())
        pasted.append(Piece(text.strip("\n"), is_pasted=True))
        prompt = rest
    words = paragraphs([*typed, prompt.strip()]) if pasted else prompt
    bot = "script" if is_headless and words.lstrip().startswith(("You are ", "你是")) else ""
    return [piece._replace(bot=bot) for piece in (Piece(words), *pasted) if piece.text.strip()]


def _agent_messages(prompt: str) -> Iterator[Piece]:
    """What stands around them is the client's own warning. One that holds JSON is a signal, such as `idle`."""
    for found in re.finditer(_AGENT_MESSAGE, prompt, re.DOTALL):
        sender = re.search(r'\b(?:teammate_id|from|source)="([^"\n]{1,60})"', found[2])
        text = (element(found[3], "input") or found[3]).strip()
        if text and not text.startswith('{"'):
            yield Piece(text, f"agent {sender[1]}" if sender else "agent")


def typed_text(record: Record) -> str:
    """The person's own words in one record of a Claude Code transcript; empty if it holds none."""
    return paragraphs([piece.text for piece in record_pieces(record) if not piece.bot and not piece.is_pasted])


def record_pieces(record: Record) -> list[Piece]:
    """An entry point such as `sdk-ts` is a program that drives Claude Code; `sdk-cli` is `claude -p`."""
    entry, origin = text_of(record, "entrypoint"), text_of(record_of(record, "origin"), "kind")
    found = pieces(prompt_text(record), is_headless=entry == "sdk-cli" and origin != "human")
    is_driven = entry.startswith("sdk-") and entry != "sdk-cli" and origin != "human"
    if is_driven or origin.startswith(_AGENT_ORIGINS) or record.get("promptSource") == "system":
        return [piece._replace(bot=piece.bot or "program") for piece in found]
    return found


def prompt_text(record: Record) -> str:
    """What one record of a Claude Code transcript gives the model as a prompt, less the injected elements."""
    if record.get("isMeta") or record.get("isSidechain") or record.get("isCompactSummary"):
        return ""
    if record.get("type") == "user":
        holder, field = record_of(record, "message"), "content"
        if text_of(record_of(record, "origin"), "kind").startswith(_CLIENT_ORIGINS):
            return ""
    else:
        holder, field = record_of(record, "attachment"), "prompt"
        origin = text_of(record_of(holder, "origin"), "kind") or text_of(holder, "origin") or "human"
        if (holder.get("type"), holder.get("commandMode"), origin) != ("queued_command", "prompt", "human"):
            return ""
    blocks = records_of(holder, field)
    parts = [text_of(holder, field), *("[image]" if b.get("type") == "image" else _block_text(b) for b in blocks)]
    return paragraphs([_plain(part) for part in parts if not part.startswith("[Request interrupted by user")])


def reply_text(record: Record) -> str:
    """The words of one `assistant` record of a Claude Code transcript."""
    message = record_of(record, "message")
    if record.get("isSidechain") or record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
        return ""
    text = paragraphs([text_of(message, "content"), *map(_block_text, records_of(message, "content"))])
    return without_wrappers(text) if "<palace-memory" in text else text


def _block_text(block: Record) -> str:
    return text_of(block, "text") if block.get("type") == "text" else ""


def _plain(text: str) -> str:
    text = without_wrappers(text)
    if text.lstrip().startswith("<command-") and (name := element(text, "command-name")):
        return f"/{name.removeprefix('/')} {element(text, 'command-args')}".rstrip()
    if text.lstrip().startswith("<bash-input>") and (command := element(text, "bash-input")):
        return f"! {command}"
    return text


def element(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()
