"""The words of a Slack message, with its markup resolved."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from palace.importers.fields import Record, record_of, records_of, text_of

_TOKEN = re.compile(r"<([^<>\s|][^<>|\n]*)(?:\|([^<>]*))?>")
_FILE_TOKEN = re.compile(r"(?:\?|&amp;|&)(?:t|token)=xoxe[-.][\w.%-]*")
_ADDRESS = re.compile(r"[a-zA-Z][\w+.-]*:")
_MENTIONS = {"user": ("@", "user_id"), "channel": ("#", "channel_id"), "broadcast": ("!", "range")}
_DEEPEST = 12


class Names(NamedTuple):
    """Of people and of channels, by id."""

    people: Mapping[str, str]
    channels: Mapping[str, str]


def words(message: Record, names: Names) -> str:
    """The text; failing that, the blocks; then what a bot attached, and the names of files."""
    text = text_of(message, "text")
    if not text.strip():
        text = "\n".join(filter(None, (_block(block, 0) for block in records_of(message, "blocks"))))
    parts = [text]
    if not text.strip() or message.get("bot_id"):
        parts += [part for attachment in records_of(message, "attachments") for part in _attachment(attachment)]
    files = records_of(message, "files") or [record_of(message, "file")]
    parts += [f"[file: {name}]" for file in files if (name := text_of(file, "name", "title")) and name not in text]
    return _resolved("\n".join(part for part in dict.fromkeys(parts) if part.strip()), names)


def _resolved(text: str, names: Names) -> str:
    if "xoxe" in text:
        text = _FILE_TOKEN.sub("", text)
    if "<" in text:
        text = _TOKEN.sub(lambda token: _token(token, names), text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _token(token: re.Match[str], names: Names) -> str:
    target, label = token[1], token[2] or ""
    if target[0] == "@":
        return "@" + (names.people.get(target[1:]) or label.removeprefix("@") or target[1:])
    if target[0] == "#":
        return "#" + (label or names.channels.get(target[1:], target[1:]))
    if target[0] == "!":
        return label if label and "^" in target else "@" + target[1:].removeprefix("subteam^")
    if not _ADDRESS.match(target):
        return token[0]
    address = target.removeprefix("mailto:").removeprefix("tel:")
    return label or address if label in ("", address, address.partition("://")[2]) else f"{label} ({address})"


def _block(block: Record, depth: int) -> str:
    """A block as the markup that `text` would have held."""
    form = text_of(block, "type")
    if form in _MENTIONS:
        sign, field = _MENTIONS[form]
        return f"<{sign}{text_of(block, field)}>"
    if form == "link":
        return f"<{text_of(block, 'url')}|{text_of(block, 'text')}>"
    if form == "emoji":
        return f":{text_of(block, 'name')}:"
    if form == "text":
        return text_of(block, "text").replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    if isinstance(block.get("text"), str) or form == "actions" or depth > _DEEPEST:
        return text_of(block, "text")
    inner = [record_of(block, "text"), *records_of(block, "fields"), *records_of(block, "elements")]
    inline = form in ("rich_text_section", "rich_text_preformatted", "rich_text_quote")
    return ("" if inline else "\n").join(filter(None, (_block(part, depth + 1) for part in inner if part)))


def _attachment(attachment: Record) -> Iterator[str]:
    if "from_url" in attachment or attachment.get(
        "is_share"
    ):  # a link's preview or a forwarded post: not the sender's words
        return
    parts = [text_of(attachment, field) for field in ("pretext", "title", "text")]
    for field in records_of(attachment, "fields"):
        parts.append(": ".join(filter(None, (text_of(field, "title"), text_of(field, "value")))))
    parts += [_block(block, 0) for block in records_of(attachment, "blocks")]
    yield from parts if any(parts) else [text_of(attachment, "fallback")]
