"""What Claude writes beside its replies on claude.ai: artifacts, files, drafts and cards."""

import html
import re
from dataclasses import replace

from palace.formats.records import Message, MessageKind
from palace.importers.common.fields import Record, id_of, paragraphs, record_of, records_of, text_of
from palace.importers.common.limits import MESSAGE_CHARACTERS
from palace.importers.common.parts import part_of, strings

_INLINE = re.compile(
    r"(?<![`\"])<(antArtifact|antThinking)((?:\s+\w+=\"[^\"]*\")*)\s*>(.*?)(?:</\1>|\Z)\n*", re.DOTALL | re.IGNORECASE
)
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')
_CARD = re.compile(r"\w+_display_v\d+|ask_user_input_v\d+")
_NOT_WORDS = re.compile(r"(?:\w+_)?(?:id|type|kind|mode)")


class Artifacts:
    """Each artifact stands in its last version, after the reply that made that."""

    def __init__(self) -> None:
        self._latest: dict[str, Message] = {}
        self._parts: dict[str, list[Message]] = {}  # by the reply's id

    def all(self) -> list[Message]:
        called = [message for message in self._latest.values() if not message.part_of]
        return [*called, *(part for parts in self._parts.values() for part in parts)]

    def take_inline(self, reply: Message, text: str) -> str:
        """The text less the elements in which replies of 2024 held artifacts, and the thinking before each."""
        if "<ant" not in text or not _INLINE.search(text):
            return text
        for tag, attributes, body in _INLINE.findall(text):
            if tag.lower() == "antartifact":
                given = dict(_ATTRIBUTE.findall(attributes))
                part = self._add(reply, body.strip("\n"), html.unescape(given.get("title", "")))
                if not reply.superseded and (key := given.get("identifier")):
                    if earlier := self._latest.get(f"inline/{key}"):
                        earlier.superseded = True
                    self._latest[f"inline/{key}"] = part
        return _INLINE.sub("", text).strip()

    def take_call(self, block: Record, reply: Message) -> bool:
        """False if the tool is not one that writes for the user."""
        given, tool = record_of(block, "input"), text_of(block, "name")
        if tool in ("artifacts", "create_file", "str_replace"):
            if not reply.superseded:
                self._replay(given, reply)
        elif tool.startswith("message_compose"):
            for draft in records_of(given, "variants") or [given]:
                subject = text_of(draft, "subject")
                name = ", ".join(filter(None, (text_of(given, "summary_title"), text_of(draft, "label"))))
                self._add(reply, paragraphs([subject and f"Subject: {subject}", text_of(draft, "body")]), name)
        elif _CARD.fullmatch(tool):
            lines = [text for field, text in strings(given) if text.strip() and not _NOT_WORDS.fullmatch(field)]
            self._add(reply, "\n".join(lines), tool.partition("_")[0] if "display" in tool else "question")
        elif tool == "memory_user_edits" and (saved := text_of(given, "control", "replacement")):
            self._add(reply, saved, "", "memory")
        else:
            return False
        return True

    def _add(self, reply: Message, text: str, name: str, kind: MessageKind = "artifact") -> Message:
        parts = self._parts.setdefault(reply.id, [])
        parts.append(part_of(reply, len(parts) + 1, text, kind, name))
        return parts[-1]

    def _replay(self, given: Record, reply: Message) -> None:
        key = id_of(given, "id", "path") or reply.id
        earlier = self._latest.get(key)
        text = text_of(given, "content", "file_text")
        if not text and earlier and (old := text_of(given, "old_str")) and len(earlier.text) <= MESSAGE_CHARACTERS:
            text = earlier.text.replace(old, text_of(given, "new_str"), 1)
        if text:
            name = text_of(given, "title") or (earlier.name if earlier else text_of(given, "path").rpartition("/")[2])
            order = reply.order + 0.5
            self._latest[key] = replace(
                reply, id=f"artifact/{key}", text=text, order=order, kind="artifact", name=name, trimmed=False
            )
