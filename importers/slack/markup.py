"""The words of a Slack message, with its markup resolved."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from palace.formats.text import CJK
from palace.importers.common.fields import Record, list_of, record_of, records_of, text_of

_TOKEN = re.compile(r"<([^<>\s|][^<>|\n]*)(?:\|([^<>]*))?>")
_FILE_TOKEN = re.compile(r"(?:\?|&amp;|&)(?:t|token)=xoxe[-.][\w.%-]*")
_ADDRESS = re.compile(r"[a-zA-Z][\w+.-]*:")
_MENTIONS = {"user": ("@", "user_id"), "channel": ("#", "channel_id"), "broadcast": ("!", "range")}
_DEEPEST = 12
_WORD = re.compile(rf"[^\W_{CJK}]+|[{CJK}]")
_SAME = 0.8
"""A text with this share of its words in another only repeats that one. Markup accounts for the rest."""


class NamesById(NamedTuple):
    """Of people and of channels, by id."""

    people: Mapping[str, str]
    channels: Mapping[str, str]


def words(message: Record, names: NamesById) -> str:
    """The text, and the blocks that say more; then what a bot attached, and the names of files."""
    text = text_of(message, "text")
    blocks = [_block(block, 0) for block in records_of(message, "blocks") if block.get("type") != "table"]
    more = [block for block in blocks if not _repeats(block, text, names)]
    text = "\n".join(filter(None, blocks if more and _repeats(text, "\n".join(blocks), names) else [text, *more]))
    own = (one for one in records_of(message, "attachments") if _is_own(one, message))
    parts = [text, *(part for one in own for part in _attachment(one))]
    files = (text_of(file, "name", "title") for file in _files(message))
    parts += [f"[file: {name}]" for name in files if name not in text]
    return _resolved("\n".join(part for part in dict.fromkeys(parts) if part.strip()), names)


def quotations(message: Record, names: NamesById) -> Iterator[tuple[str, str]]:
    """The name and text of each table, shared post and file's text that comes with a message."""
    for block in records_of(message, "blocks"):
        if block.get("type") == "table":
            yield "table", _resolved(_block(block, 0), names)
    for one in records_of(message, "attachments"):
        if is_link_preview(one) or _is_own(one, message):
            continue
        author = names.people.get(text_of(one, "author_id")) or text_of(one, "author_name", "author_subname")
        name = f"post by {author}" if author and _is_borrowed(one) else "table" if _has_table(one) else ""
        yield name, _resolved("\n".join(filter(None, _attachment(one))), names)
    for file in _files(message):
        heard = text_of(record_of(record_of(file, "transcription"), "preview"), "content")
        yield text_of(file, "name", "title"), _FILE_TOKEN.sub("", text_of(file, "plain_text", "preview") or heard)


def _is_borrowed(attachment: Record) -> bool:
    """A link's preview or a shared post, and so not the sender's words."""
    return "from_url" in attachment or bool(attachment.get("is_share"))


def is_link_preview(attachment: Record) -> bool:
    return _is_borrowed(attachment) and not (attachment.get("is_share") or attachment.get("is_msg_unfurl"))


def _is_own(attachment: Record, message: Record) -> bool:
    """Whether it is the post itself, as a bot's attachments are."""
    is_post = message.get("bot_id") or not (text_of(message, "text").strip() or message.get("blocks"))
    return bool(is_post) and not _is_borrowed(attachment) and not _has_table(attachment)


def _has_table(attachment: Record) -> bool:
    return any(block.get("type") == "table" for block in records_of(attachment, "blocks"))


def _files(message: Record) -> list[Record]:
    return records_of(message, "files") or [record_of(message, "file")]


def _repeats(text: str, other: str, names: NamesById) -> bool:
    if text in other:
        return True
    own, others = (_WORD.findall(_resolved(side, names).lower()) for side in (text, other))
    known = set(others)
    return sum(word in known for word in own) >= _SAME * len(own)


def _resolved(text: str, names: NamesById) -> str:
    if "xoxe" in text:
        text = _FILE_TOKEN.sub("", text)
    if "<" in text:
        text = _TOKEN.sub(lambda token: _token(token, names), text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _token(token: re.Match[str], names: NamesById) -> str:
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
    if form == "table" and depth <= _DEEPEST:
        rows = (
            [cell for cell in row if isinstance(cell, dict)] for row in list_of(block, "rows") if isinstance(row, list)
        )
        return "\n".join(" | ".join(_block(cell, depth + 1) for cell in row) for row in rows)
    if form in ("text", "raw_text"):
        return text_of(block, "text").replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    if isinstance(block.get("text"), str) or form == "actions" or depth > _DEEPEST:
        return text_of(block, "text")
    inner = [record_of(block, field) for field in ("title", "text", "description")]
    inner += [*records_of(block, "fields"), *records_of(block, "elements")]
    inline = form in ("rich_text_section", "rich_text_preformatted", "rich_text_quote")
    return ("" if inline else "\n").join(filter(None, (_block(part, depth + 1) for part in inner if part)))


def _attachment(attachment: Record) -> Iterator[str]:
    parts = [text_of(attachment, field) for field in ("pretext", "title", "text")]
    for field in records_of(attachment, "fields"):
        parts.append(": ".join(filter(None, (text_of(field, "title"), text_of(field, "value")))))
    parts += [_block(block, 0) for block in records_of(attachment, "blocks")]
    yield from parts if any(parts) else [text_of(attachment, "fallback").removeprefix("[no preview available]")]
