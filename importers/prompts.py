"""What a person typed to a coding agent, less the machine text around it. Hooks use this, so it imports little."""

import re

from palace.importers.fields import Record, paragraphs, record_of, records_of, text_of

_WRAPPERS = (
    *("system-reminder", "task-notification", "local-command-caveat", "local-command-stdout", "local-command-stderr"),
    *("bash-stdout", "bash-stderr", "ide_opened_file", "ide_selection", "user-prompt-submit-hook", "palace-memory"),
    *("environment_context", "user_instructions", "turn_aborted", "user_shell_command", "subagent_notification"),
    *("session_context", "hook_context"),
)
_OPENING = f"<({'|'.join(_WRAPPERS)})(?: [^<>\\n]{{0,200}})?>|```"
_MACHINE_ORIGINS = ("task", "agent", "peer", "coordinator", "channel", "system", "hook", "auto")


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


def typed_text(record: Record) -> str:
    """The person's words in one record of a Claude Code transcript; empty if it holds none."""
    if record.get("isMeta") or record.get("isSidechain") or record.get("isCompactSummary"):
        return ""
    if record.get("type") == "user":
        holder, field = record_of(record, "message"), "content"
        if text_of(record_of(record, "origin"), "kind").startswith(_MACHINE_ORIGINS):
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
    if text.lstrip().startswith("<command-") and (name := _element(text, "command-name")):
        return f"/{name.removeprefix('/')} {_element(text, 'command-args')}".rstrip()
    if text.lstrip().startswith("<bash-input>") and (command := _element(text, "bash-input")):
        return f"! {command}"
    return text


def _element(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()
