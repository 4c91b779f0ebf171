"""Builds coding chats, step by step."""

from datetime import timedelta

from support import NOW

from palace.formats.records import Conversation, Message, Trace
from palace.wakeup.work.cues import Call, recall_on_cue
from palace.wakeup.work.events import all_events

SHOP = "/srv/shop"
FREE_PORT = "lsof -ti:3000 | xargs kill"


def port_in_use(port=3000, line=42):
    return (
        f"Exit code 1\nError: listen EADDRINUSE: address already in use :::{port}\n"
        f"    at Server.listen ({SHOP}/server.js:{line}:7)"
    )


class Coding:
    """Each method adds a step a second after the last, and returns the builder. `chat` is the conversation."""

    def __init__(self, key, days_ago=1.0, project=SHOP):
        self.chat = Conversation("claude-code", key, key, [], project=project)
        self.id = f"claude-code:{key}"
        self._start, self._steps = NOW - timedelta(days=days_ago), 0

    def _next(self):
        self._steps += 1
        return f"{self.chat.id}-{self._steps}", self._start + timedelta(seconds=self._steps)

    def _say(self, role, text):
        key, time = self._next()
        self.chat.messages.append(Message(key, role, role, text, time, self._steps))
        return self

    def user(self, text):
        return self._say("user", text)

    def reply(self, text):
        return self._say("assistant", text)

    def call(self, action, target="", detail="", output="", status="ok", agent="", tool=""):
        key, time = self._next()
        self.chat.traces.append(
            Trace(key, self._steps, time, tool or action, action, target, detail, output, status, agent)
        )
        return self

    def read(self, path, **fields):
        return self.call("read", f"{self.chat.project}/{path}", **fields)

    def edit(self, path, detail="", **fields):
        return self.call("edit", f"{self.chat.project}/{path}", detail, **fields)

    def run(self, command, output="fine", **fields):
        return self.call("run", command, output=output, **fields)

    def fail(self, command, output, **fields):
        return self.run(command, output, status="error", **fields)

    def todo(self, **items):
        return self.call(
            "todo", detail="\n".join(f"{status}: {item.replace('_', ' ')}" for item, status in items.items())
        )

    def port_conflict(self, fix=FREE_PORT):
        self.user("Start the dev server").fail("npm run dev", port_in_use())
        return self.run(fix).run("npm run dev").reply("The dev server is listening.")


def events(store):
    return list(all_events(store.db))


def outcomes(store):
    return [(event.intent, event.outcome) for event in events(store)]


def cue(store, project=SHOP, chat="claude-code:now", seen=(), **call):
    return [offer.text for offer in recall_on_cue(store, chat, project, Call(**call), seen)]


def error_cue(store, output=None, **fields):
    return cue(store, command="npm start", output=output or port_in_use(8080, 7), failed=True, **fields)
