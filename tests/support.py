"""Builders that many tests share."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from palace.formats.records import Conversation, Message
from palace.pipeline.mine import derive
from palace.pipeline.record.intake import Intake

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "data-samples"
SHARED = ROOT.parent / "shared"
NOW = datetime(2026, 9, 1, 12, tzinfo=UTC)


class Result(NamedTuple):
    code: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


def chat(key, day, *turns, title="", source=None, **fields):
    """A conversation from lines such as "user: hello". Speakers other than user and assistant make it Slack's."""
    start = datetime.fromisoformat(day).replace(tzinfo=UTC)
    messages = []
    for n, turn in enumerate(turns):
        speaker, _, text = turn.partition(": ")
        role = speaker if speaker in ("user", "assistant") else "person"
        messages.append(Message(f"{key}-{n}", role, speaker, text, start + timedelta(minutes=n), n))
    source = source or ("slack" if any(message.role == "person" for message in messages) else "claude")
    return Conversation(source, key, title, messages, **fields)


def remember(store, *items):
    """Take records through the whole pipeline, as `mine` would."""
    with store.writer():
        intake = Intake(store)
        intake.take(items)
        assert derive(store) == []
    return intake.report


def write_claude_export(folder, *conversations):
    """Write conversations made by `chat` as a claude.ai export."""
    items = [
        {
            "uuid": c.id,
            "name": c.title,
            "created_at": c.messages[0].time.isoformat(),
            "updated_at": (c.updated or c.messages[-1].time).isoformat(),
            "chat_messages": [
                {
                    "uuid": m.id,
                    "sender": "human" if m.role == "user" else "assistant",
                    "text": m.text,
                    "content": [{"type": "text", "text": m.text}],
                    "created_at": m.time.isoformat(),
                }
                for m in c.messages
            ],
        }
        for c in conversations
    ]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "conversations.json").write_text(json.dumps(items), encoding="utf-8")
    return folder
