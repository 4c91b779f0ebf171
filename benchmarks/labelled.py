"""Chats whose stretches of speech are labelled. `labels/README.md` says what the labels mean."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from histories import STORIES, load_history, prompts, role_of

from palace.formats.chat import Chat, Turn

LABELS = Path(__file__).with_name("labels")
_MARKED = re.compile(r"\{(X|[A-Z]+[123]) ([^{}]*)\}")


class Stretch(NamedTuple):
    start: int
    end: int
    label: str
    """A tag and a worth, as in `PREF3`, or `X` for words that are not the speaker's own."""


class Labelled(NamedTuple):
    group: str
    """The kind of text: stories, histories, prompts, or the name of some written chats."""
    chat: Chat
    stretches: dict[int, list[Stretch]]
    """By turn. Empty if the chat was not read through, and has only grades."""
    grades: dict[int, list[Stretch]]
    """By turn: stretches that were read alone, each with a label from 0 to 3."""


def key_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def is_held_out(first_message: str) -> bool:
    """A third of the chats. The weights of facts are fitted to what the classifier makes of chats that it never saw."""
    return int(key_of(first_message), 16) % 3 == 0


@cache
def stretches_by_key(name: str = "stretches.txt") -> dict[str, list[Stretch]]:
    known = {}
    for line in (LABELS / name).read_text(encoding="utf-8").splitlines():
        key, *marks = line.split()
        known[key] = [Stretch(int(a), int(b), label) for a, b, label in (mark.split(":") for mark in marks)]
    return known


def labelled_chats(data: Path) -> Iterator[Labelled]:
    """`data` holds the outside `histories` and `prompts`. Stretches count only if all of a chat was read."""
    known = stretches_by_key()
    paths = [*sorted(STORIES.glob("*.json")), *sorted(data.glob("histories/*/"))]
    chats = [(path.parent.name, chat) for path in paths for chat in load_history(path)["conversations"]]
    for group, chat in [*chats, *(("prompts", chat) for chat in prompts(data / "prompts/prompts.jsonl.xz"))]:
        keys = {
            n: key_of(text) for n, (who, text) in enumerate(chat["messages"]) if who != "assistant" and text.strip()
        }
        stretches = {n: known[key] for n, key in keys.items()} if all(key in known for key in keys.values()) else {}
        if (grades := _grades(chat["messages"])) or stretches:
            yield Labelled(group, _chat(chat["title"], chat["messages"]), stretches, grades)
    for path in sorted(LABELS.glob("chats-*.txt")):
        yield from _marked_chats(path)


def _marked_chats(path: Path) -> Iterator[Labelled]:
    """Chats that were written with their labels in the text, as in `{ME3 I'm a midwife}`."""
    for block in re.split(r"(?m)^## ?", path.read_text(encoding="utf-8"))[1:]:
        title, *lines = block.rstrip().split("\n")
        messages, stretches = [], {}
        for speaker, _, marked in (line.partition(": ") for line in lines if ": " in line):
            text, found = "", []
            for at, part in enumerate(parts := _MARKED.split(re.sub(" ?⏎ ?", "\n", marked))):
                if at % 3 == 2:
                    found.append(Stretch(len(text), len(text) + len(part), parts[at - 1]))
                text += part if at % 3 != 1 else ""
            stretches[len(messages)] = found
            messages.append((speaker, text))
        yield Labelled(path.stem.rpartition("-")[0], _chat(title, messages), stretches, _grades(messages))


def _grades(messages: list) -> dict[int, list[Stretch]]:
    graded = stretches_by_key("grades.txt")
    return {n: graded[key] for n, (_, text) in enumerate(messages) if (key := key_of(text)) in graded}


def _chat(title: str, messages: list) -> Chat:
    turns = [Turn(n, "", "", role_of(who), who, "speech", "", None, n, text) for n, (who, text) in enumerate(messages)]
    return Chat(0, "", "", "chat", title, "", "", turns)
