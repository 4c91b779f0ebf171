"""Telling what a file is from its content."""

import re
from collections.abc import Callable
from enum import StrEnum
from itertools import islice

from palace.formats.records import Failure
from palace.importers import claude_account, exports, slack
from palace.importers.decoding import decode, read_head
from palace.importers.fields import Record
from palace.importers.json_items import read_items
from palace.importers.limits import BadInput
from palace.importers.tree import File


class Kind(StrEnum):
    CHATS = "chats"
    ACCOUNT = "account"
    MANIFEST = "manifest"
    SLACK = "slack"
    ZIP = "zip"
    EMPTY_EXPORT = "empty"
    OTHER = "other"


_RECOGNISERS: dict[Kind, Callable[[Record], bool]] = {
    Kind.CHATS: exports.recognises,
    Kind.ACCOUNT: claude_account.recognises,
    Kind.MANIFEST: claude_account.is_manifest,
    Kind.SLACK: slack.recognises,
}
_PROBED = 200
_JSON_START = re.compile(r'\s*(?:\[\s*)*\{\s*["}]|\s*\[\s*(?:\]\s*$|\[\s*\[|"[^"\n]*"\s*[,\]])')
_CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json")
_JSON_SUFFIXES = (".json", ".jsonl", ".zst")


def recognise(file: File) -> Kind:
    """Raises BadInput for a file that should be JSON and is not."""
    head = read_head(file, 16_384)
    if head.startswith(b"PK\x03\x04") or file.suffix == ".zip":
        return Kind.ZIP if file.suffix in (".zip", "") or not file.suffix[1:].isalpha() else Kind.OTHER
    text = decode(head)
    if file.suffix in _JSON_SUFFIXES or (text and _JSON_START.match(text)):
        return _json_kind(file)
    return Kind.OTHER


def _json_kind(file: File) -> Kind:
    damage, count = None, 0
    for item in islice(read_items(file, _is_known), _PROBED):
        count += 1
        if isinstance(item, Failure):
            damage = damage or item
        elif isinstance(item, dict) and (kind := _record_kind(item)):
            return kind
    if damage:
        raise BadInput(damage.cause)
    if _CONVERSATIONS.fullmatch(file.name):
        if count or not file.size:
            raise BadInput("expected ChatGPT or claude.ai conversations, with `mapping` or `chat_messages`")
        return Kind.EMPTY_EXPORT
    return Kind.OTHER


def _record_kind(record: Record) -> Kind | None:
    return next((kind for kind, recognises in _RECOGNISERS.items() if recognises(record)), None)


def _is_known(record: Record) -> bool:
    return _record_kind(record) is not None
