"""Reading the chats that the models are fitted and measured on: stories, and the outside histories and prompts."""

import json
import lzma
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from palace.formats.records import Conversation, Item, Message, Owner
from palace.formats.store.core import Store
from palace.pipeline.mine import derive
from palace.pipeline.record.intake import Intake

STORIES = Path(__file__).with_name("stories")


def load_history(path: Path) -> dict:
    """A story's file, or a history's folder. Both give `name`, `owner`, `conversations` and `now`."""
    if path.is_file():
        story = json.loads(path.read_text(encoding="utf-8"))
        last = max(datetime.fromisoformat(chat["date"]) for chat in story["conversations"])
        return story | {"now": (last + timedelta(days=1)).replace(tzinfo=last.tzinfo or UTC)}
    about = json.loads((path / "about.json").read_text(encoding="utf-8"))
    (packed,) = path.glob("*.json.xz")
    chats = [
        _from_chatgpt(chat) if "mapping" in chat else chat for chat in json.loads(lzma.decompress(packed.read_bytes()))
    ]
    return about | {"conversations": chats, "now": datetime.fromisoformat(about["now"]).replace(tzinfo=UTC)}


def _from_chatgpt(chat: dict) -> dict:
    messages, key = [], chat["current_node"]
    while key:
        message = chat["mapping"][key].get("message")
        text = message and next(iter(message["content"].get("parts") or []), None)
        if isinstance(text, str) and message["author"]["role"] in ("user", "assistant"):
            messages.append([message["author"]["role"], text])
        key = chat["mapping"][key].get("parent")
    date = datetime.fromtimestamp(chat["create_time"], UTC).isoformat()
    return {"source": "chatgpt", "title": chat["title"], "date": date, "messages": messages[::-1]}


def prompts(path: Path) -> Iterator[dict]:
    """Each lone message as a chat."""
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        for prompt in map(json.loads, lines):
            yield {"title": "", "messages": [["Member" if prompt["source"] == "gitter" else "user", prompt["text"]]]}


def records(history: dict, prefix: str = "c") -> list[Item]:
    """As an importer would give them, oldest first."""
    items: list[Item] = [Owner(history["owner"])] if history["owner"] else []
    for n, chat in sorted(enumerate(history["conversations"]), key=lambda pair: pair[1]["date"]):
        start = datetime.fromisoformat(chat["date"])
        start = start.replace(tzinfo=start.tzinfo or UTC)
        messages = [
            Message(f"{prefix}{n}-{at}", role_of(speaker), speaker, text, start + timedelta(seconds=20 * at), at)
            for at, (speaker, text) in enumerate(chat["messages"])
        ]
        group = chat["title"].lstrip("#") if chat["source"] == "slack" else ""
        items.append(Conversation(chat["source"], f"{prefix}{n}", chat["title"], messages, group=group))
    return items


def role_of(speaker: str):
    return speaker if speaker in ("user", "assistant") else "person"


def mined(history: dict, folder: Path, nights: int = 1) -> Store:
    """A palace of the history, without vectors, mined in so many runs."""
    store, items = Store(folder, history["now"], create=True), records(history)
    for night in range(nights):
        with store.writer():
            Intake(store).take(items[night * len(items) // nights : (night + 1) * len(items) // nights])
            derive(store, vectors=False)
    return store
