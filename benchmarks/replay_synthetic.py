"""Seeded, synthetic coding chats in which it is known which errors are the same, and what solved each."""

import random
import tomllib
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from palace.formats.records import Conversation, Message, Trace

NAMES = ["ledger", "parcel", "tariff", "beacon", "quarry", "mosaic", "harbor", "lantern", "orchard", "pylon", "saffron"]
PROJECTS = ("/srv/code/atlas", "/srv/code/birch", "/srv/code/cobalt", "/srv/code/delta")
FILES = [f"{folder}/{name}_view.txt" for folder in ("app", "lib", "web", "api", "jobs") for name in NAMES]


class Truth(NamedTuple):
    error: str
    """Equal for two meetings of one error."""
    fix: str
    """Words that a line must hold to count as giving its fix."""
    solved: bool


class _Chat:
    def __init__(self, key: str, project: str, start: datetime) -> None:
        self.conversation = Conversation("claude-code", key, key, [], project=project)
        self.start, self.order = start, 0

    def _next(self) -> tuple[str, datetime]:
        self.order += 1
        return f"{self.conversation.id}-{self.order}", self.start + timedelta(seconds=20 * self.order)

    def say(self, role, text: str) -> None:
        key, time = self._next()
        self.conversation.messages.append(Message(key, role, role, text, time, self.order))

    def call(self, action, target: str, output: str = "", status="ok") -> str:
        key, time = self._next()
        target = target if action in ("run", "search") else f"{self.conversation.project}/{target}"
        self.conversation.traces.append(Trace(key, self.order, time, action, action, target, "", output, status))
        return key


def synthetic_chats(seed: int, count: int, errors: Path) -> tuple[list[Conversation], dict[str, Truth]]:
    """The chats, and the truth about each call that first meets an error in its task, by the trace's id."""
    chance = random.Random(seed)
    shapes = tomllib.loads(errors.read_text(encoding="utf-8"))["errors"]
    usual = {project: [(chance.choice(shapes), chance.choice(NAMES)) for _ in range(25)] for project in PROJECTS}
    chats, truths = [], {}
    for number in range(count):
        project = chance.choice(PROJECTS)
        chat = _Chat(f"synthetic-{number}", project, datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=9 * number))
        for _ in range(chance.randint(1, 3)):
            path = chance.choice(FILES)
            chat.say("user", f"Rework the layout of {path} for release {number}")
            _potter(chat, chance, chance.randint(4, 14))
            chat.call("edit", path)
            if chance.random() < 0.6:
                new = (chance.choice(shapes), chance.choice(NAMES))
                truths |= _meet(chat, chance, *(chance.choice(usual[project]) if chance.random() < 0.6 else new))
            chat.say("assistant", f"The layout of {path} is reworked.")
        chats.append(chat.conversation)
    return chats, truths


def _potter(chat: _Chat, chance: random.Random, calls: int) -> None:
    """Calls that change nothing, some of which print the word "error" or fail harmlessly."""
    for _ in range(calls):
        match chance.randrange(6):
            case 0 | 1:
                chat.call("read", chance.choice(FILES))
            case 2:
                chat.call("search", chance.choice(NAMES))
            case 3:
                chat.call("run", "grep -rn Error logs", "logs/old.txt:4:Error: listen EADDRINUSE: address in use :::80")
            case 4:
                chat.call("run", "grep -r pattern docs", "Exit code 1", "error")
            case _:
                chat.call("run", "git status", "nothing to commit, working tree clean")


def _meet(chat: _Chat, chance: random.Random, shape: dict[str, str], name: str) -> dict[str, Truth]:
    """Fail, perhaps try something in vain, and mostly find the fix. A tenth of failures are hidden by a pipe."""
    fields = _varying(chance) | {"name": name, "root": chat.conversation.project}
    command, output, fix = (shape[part].format_map(fields) for part in ("command", "output", "fix"))
    piped = chance.random() < 0.1
    failure = (f"{command} 2>&1 | tail -30", output, "ok") if piped else (command, f"Exit code 1\n{output}", "error")
    key = chat.call("run", *failure)
    _potter(chat, chance, chance.randint(0, 3))
    if chance.random() < 0.3:
        chat.call("run", "rm -rf .cache")
        chat.call("run", *failure)
    if solved := chance.random() < 0.85:
        chat.call(*(("edit", fix.removeprefix("edit ")) if fix.startswith("edit ") else ("run", fix)))
        if chance.random() < 0.2:
            chat.call("edit", chance.choice(FILES))
        chat.call("run", command, "ok")
    else:
        chat.say("assistant", "I could not get past this error.")
    stable = shape["fix"].removeprefix("edit ").replace("{name}", name).partition("{")[0]
    return {key: Truth(shape["output"].replace("{name}", name), stable, solved)}


def _varying(chance: random.Random) -> dict[str, object]:
    moment = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=chance.randrange(10**7))
    return {
        "port": chance.choice([3000, 3001, 5173, 5432, 8000, 8080, chance.randint(1025, 65000)]),
        "host": chance.choice(["127.0.0.1", "0.0.0.0", "::", "10.0.3.17"]),
        "line": chance.randint(1, 999),
        "small": chance.randint(1, 40),
        "pid": chance.randint(1000, 99999),
        "hex": f"{chance.getrandbits(48):012x}",
        "uuid": uuid.UUID(int=chance.getrandbits(128)),
        "tmp": chance.choice(["/tmp/tmp", "/var/folders/x1/T/cc"]) + "".join(chance.choices("abcxyz019_", k=8)),
        "time": moment.strftime(chance.choice(["%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %H:%M:%S"])),
        "other": chance.choice(["main", "api", "jobs", "views"]),
    }
