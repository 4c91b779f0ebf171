"""What the importers' tests share. Run it to write each sample's expected output again."""

import json
from dataclasses import asdict
from pathlib import Path

from support import SAMPLES

from palace.formats.records import Checkpoint, Conversation, Failure, Skipped
from palace.importers.common.dispatch.read_path import read_path

SAMPLE_FOLDERS = sorted(path for path in SAMPLES.iterdir() if path.is_dir())


class Read:
    """Everything that `read_path` yields for a path."""

    def __init__(self, path, after=None, **options):
        self.seen = dict(after.seen) if after else {}
        self.items = list(read_path(Path(path), seen=dict(self.seen), **options))
        self.seen |= {checkpoint.location: checkpoint for checkpoint in self.of(Checkpoint)}
        self.chats, self.failures = self.of(Conversation), self.of(Failure)
        self.causes = [failure.cause for failure in self.failures]
        self.skipped = [item.reason for item in self.of(Skipped)]
        self.messages = [m for chat in self.chats for m in sorted(chat.messages, key=lambda m: m.order)]
        self.texts = [message.text for message in self.messages if not message.superseded]
        self.traces = [trace for chat in self.chats for trace in chat.traces]

    def of(self, kind):
        return [item for item in self.items if isinstance(item, kind)]

    def plain(self):
        """As JSON values, less defaults and whatever depends on where and when the files were written."""
        items = [item for item in self.items if not isinstance(item, Checkpoint)]
        return [{type(item).__name__: _filled(asdict(item))} for item in items]


def _filled(value):
    if isinstance(value, list):
        return [_filled(item) for item in value]
    if not isinstance(value, dict):
        return value.isoformat() if hasattr(value, "isoformat") else value
    local = {"project": ("project", "updated"), "text": ("updated",)}.get(value.get("source"), ())
    return {key: _filled(v) for key, v in value.items() if (v or key == "order") and key not in ("origin", *local)}


def write(path, content):
    """Write bytes or text as they are, a list to a .jsonl file as lines, and anything else as JSON."""
    if path.suffix == ".jsonl" and isinstance(content, list):
        content = "".join(json.dumps(record) + "\n" for record in content)
    elif not isinstance(content, str | bytes):
        content = json.dumps(content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def chatgpt_node(key, parent, role, text, **fields):
    message = {"author": {"role": role}, "content": {"content_type": "text", "parts": [text]}, **fields}
    return {"id": key, "parent": parent, "message": message}


def chatgpt_chat(key, *texts):
    """The user and the assistant in turn."""
    nodes = [
        chatgpt_node(f"n{n}", f"n{n - 1}", ("user", "assistant")[n % 2], text, create_time=1_772_445_600 + n)
        for n, text in enumerate(texts)
    ]
    return {"id": key, "mapping": {node["id"]: node for node in nodes}, "current_node": nodes[-1]["id"]}


def expected_file(folder):
    """Hidden, so that mining data-samples passes over it."""
    return folder / ".expected.json"


if __name__ == "__main__":
    for sample in SAMPLE_FOLDERS:
        write(expected_file(sample), json.dumps(Read(sample).plain(), ensure_ascii=False, indent=1) + "\n")
