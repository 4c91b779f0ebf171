"""Codex CLI's rollouts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any

from palace.formats.ids import digest
from palace.formats.records import Conversation, Item, Message, Role
from palace.importers.codex.calls import Calls, arguments
from palace.importers.common.fields import (
    Record,
    id_of,
    list_of,
    paragraphs,
    parsed,
    record_of,
    records_of,
    text_of,
    time_of,
)
from palace.importers.common.json_lines import Lines, Position, Rewritten
from palace.importers.common.outcomes import ResumePoint
from palace.importers.common.parts import MACHINE_TEXT, REASONING, LeftOut, part_of
from palace.importers.common.prompts import Piece, element, pieces, without_wrappers
from palace.importers.common.sessions import (
    Clock,
    add_pieces,
    exchange,
    finished_session,
    first_request,
    new_session,
    question_text,
    resumed,
)
from palace.importers.common.tree import File

SOURCE = "codex"

_SPOKEN: dict[str, Role] = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call", "tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output", "tool_result")
_REQUEST = re.compile(r"^## My request(?: for Codex)?:[ \t]*\n?", re.MULTILINE)
_INJECTED = ("# AGENTS.md instructions", "<permissions instructions>", "<skill>", "<INSTRUCTIONS>")
_IMAGE = re.compile(r"<image name=[^<>\n]{0,500}>\s*</image>")
_BOOKKEEPING = re.compile(
    r"<heartbeat (?:automation_id|decision)=[^<>]*/>|<(heartbeat(?=>\s*<automation_id>)|oai-mem-citation)>.*?</\1>",
    re.DOTALL,
)
_PLAN = re.compile(r"^<proposed_plan>\n(.*?)(?:\n</proposed_plan>|\Z)", re.DOTALL | re.MULTILINE)
_HEAD_RECORDS = 20
_FIELDS = ("message", "content", "text_elements", "memory_citation", "local_images")
_ITEMS = (
    *("Reasoning", "WebSearch", "Extension", "ImageView", "ImageGeneration", "ContextCompaction", "HookPrompt"),
    *("DynamicToolCall", "CollabAgentToolCall", "SubAgentActivity", "EnteredReviewMode", "Sleep"),
)
"""They hold nothing that the user or the agent said to the other."""


def recognises(record: Record) -> bool:
    if record.get("type") in ("session_meta", "event_msg", "response_item"):
        return "payload" in record
    return record.get("record_type") == "state"


def read_rollout(file: File, cursor: ResumePoint | None = None) -> list[Item]:
    return resumed(cursor or ResumePoint(), partial(_read, file))


def _read(file: File, start: Position, *state: Any) -> tuple[list[Item], list[Any]]:
    lines, reader = Lines(file, start), _Reader(_State(*state), is_resumed=bool(start.offset))
    place = [start, *state]
    if start.offset:
        reader.meta = next((_payload(r) for r in islice(Lines(file), _HEAD_RECORDS) if _is_meta(r)), {})
    for record in lines:
        if reader.opens_turn(record) and id_of(reader.meta, "id"):
            place = [lines.position, *reader.state()]
        reader.take(record)
    return [*lines.faults, *reader.finish(file.location)], place


def _payload(record: Record) -> Record:
    return record_of(record, "payload") or record


def _is_meta(record: Record) -> bool:
    return record.get("type") == "session_meta" or (not record.get("type") and "id" in record)


@dataclass(slots=True)
class _State:
    """What reading on from the start of a turn needs to know of the turns before it."""

    order: float = 0.0
    turn: str = ""
    last: dict[str, list[str]] = field(default_factory=dict)
    """The turn and id of the latest message of each stream: a role's events, or its response items."""


class _Reader:
    """A fork replays its parent's turns with new times, so a message's id comes from its turn and its text."""

    def __init__(self, state: _State, *, is_resumed: bool) -> None:
        self.meta: Record = {}
        self._turn, self._last, self._clock = state.turn, dict(state.last), Clock(state.order)
        self._is_resumed, self._is_titled = is_resumed, any(stream.endswith("user") for stream in state.last)
        self._calls, self._left_out = Calls(is_resumed=is_resumed), LeftOut()
        self._said: dict[str, list[Message]] = {}  # by stream
        self._others: dict[str, Message] = {}  # plans, reviews and answers, by id
        self._questions: dict[str, list[Record]] = {}  # by call
        self._withdrawn: list[tuple[float, int]] = []

    def opens_turn(self, record: Record) -> bool:
        form = _payload(record).get("type")
        return form == "task_started" or (form == "user_message" and not self._turn)

    def state(self) -> list[Any]:
        return [self._clock.order, self._turn, dict(self._last)]

    def take(self, record: Record) -> None:
        envelope, payload = text_of(record, "type"), _payload(record)
        time = time_of(record, "timestamp") or time_of(self.meta, "timestamp")
        order, form, own = self._clock.tick(time), text_of(payload, "type"), id_of(self.meta, "id")
        self._calls.scope, self._calls.agent = self._turn or own, own * self._is_subagent()
        if _is_meta(record):
            self.meta = self.meta or payload
        elif envelope == "turn_context" or form == "task_started":
            self._turn = id_of(payload, "turn_id") or self._turn
        elif self._is_subagent() and _is_before(self._turn, own):
            return  # the parent's history
        elif form == "item_completed":
            self._item(record_of(payload, "item"), order, time)
        elif envelope == "event_msg":
            self._event(payload, order, time)
        elif form == "message" and payload.get("role") in ("user", "assistant"):
            parts = [text_of(part, "text") for part in records_of(payload, "content")] or [text_of(payload, "content")]
            self._say("item", payload["role"], [part for part in parts if not part.startswith(_INJECTED)], order, time)
        elif form in _CALLS:
            self._calls.start(payload, order, time)
            if payload.get("name") == "request_user_input":
                self._questions[id_of(payload, "call_id")] = records_of(arguments(payload), "questions")
        elif form in _RESULTS:
            self._calls.end(payload)
            self._hear_answers(payload, order, time)
        elif form == "reasoning" or envelope == "compacted":
            self._left_out.add(REASONING if form == "reasoning" else MACHINE_TEXT)

    def _item(self, item: Record, order: float, time: datetime | None) -> None:
        form = text_of(item, "type")
        self._calls.tells_commands |= form == "UserMessage"
        if not self._event(item, order, time) and form not in _ITEMS:
            self._left_out.add_unknown("Codex item", form)

    def _event(self, event: Record, order: float, time: datetime | None) -> bool:
        """False if its type is not read."""
        form = text_of(event, "type")
        if form in _SPOKEN:
            parts = [text_of(event, "message"), *(text_of(part, "text") for part in records_of(event, "content"))]
            self._say("event", _SPOKEN[form], parts, order, time)
            self._left_out.add_unread("Codex", event, _FIELDS)
        elif form == "Plan":
            self._add_artifact("plan", text_of(event, "text"), order, time)
        elif form in ("exited_review_mode", "ExitedReviewMode"):
            self._add_artifact("review", _review(record_of(event, "review_output")), order, time)
        elif form == "thread_rolled_back":
            if self._is_resumed:
                raise Rewritten  # it may take back turns from before this reading began
            self._withdrawn.append((order, count if isinstance(count := event.get("num_turns"), int) else 1))
        else:
            return self._calls.take_event(event, order, time)
        return True

    def _say(self, told_by: str, role: Role, parts: list[str], order: float, time: datetime | None) -> None:
        if role == "user":
            for notice in (parsed(element(part, "subagent_notification")) for part in parts):
                if isinstance(notice, dict):
                    self._calls.hear_report(id_of(notice, "agent_id", "agent_path"), record_of(notice, "status"))
            parts = [without_wrappers(_REQUEST.split(part, maxsplit=1)[-1]) for part in parts]
        if text := paragraphs(parts).strip():
            stream = f"{told_by} {role}"
            turn, before = self._last.get(stream, ("", id_of(self.meta, "forked_from_id", "id")))
            key = digest(before if turn == self._turn else self._turn, role, text, size=10)
            self._last[stream] = [self._turn, key]
            self._said.setdefault(stream, []).append(Message(key, role, role, text, time, order))

    def _aside(self, key: str, role: Role, order: float, time: datetime | None) -> Message:
        """A message with no text yet, which comes with the latest prompt."""
        prompt = self._last.get("event user") or self._last.get("item user") or ["", ""]
        return Message(digest(self._turn or prompt[1], key, size=10), role, role, "", time, order, part_of=prompt[1])

    def _add_artifact(self, name: str, text: str, order: float, time: datetime | None) -> None:
        if text := text.strip():
            message = replace(self._aside(text, "assistant", order, time), text=text, kind="artifact", name=name)
            self._others.setdefault(message.id, message)

    def _hear_answers(self, result: Record, order: float, time: datetime | None) -> None:
        if questions := self._questions.pop(call := id_of(result, "call_id"), None):
            given = parsed(result.get("output"))
            answers = record_of(given, "answers") if isinstance(given, dict) else {}
            pairs = [(question_text(q), _answer(record_of(answers, id_of(q, "id")))) for q in questions]
            self._others |= {m.id: m for m in exchange(self._aside(call, "user", order, time), pairs)}

    def _is_subagent(self) -> bool:
        return "subagent" in record_of(self.meta, "source")

    def finish(self, origin: str) -> Iterator[Item]:
        has_events = "event assistant" in self._last or "item assistant" not in self._last
        first, second = ("event", "item") if has_events else ("item", "event")
        streams = [f"{first if f'{first} {role}' in self._last else second} {role}" for role in ("user", "assistant")]
        said = sorted((m for stream in streams for m in self._said.get(stream, ())), key=lambda m: m.order)
        key = id_of(self.meta, "id") or digest(*(message.id for message in said[:1]))
        if self._is_subagent():
            spawn = record_of(record_of(record_of(self.meta, "source"), "subagent"), "thread_spawn")
            key = id_of(self.meta, "parent_thread_id") or id_of(spawn, "parent_thread_id") or key
            said, self._others = [], {}
        _withdraw(said, list(self._others.values()), self._withdrawn)
        session = new_session(SOURCE, key, text_of(self.meta, "cwd"), origin)
        session.traces, session.dropped = self._calls.traces, self._calls.dropped
        for message in said:
            if not (self._add_prompt if message.role == "user" else self._add_reply)(session, message):
                self._left_out.add(MACHINE_TEXT)
        session.messages = sorted([*session.messages, *self._others.values()], key=lambda message: message.order)
        session.title = "" if self._is_titled else first_request(session)
        yield from finished_session(session)
        yield from self._left_out.take()

    def _add_prompt(self, session: Conversation, prompt: Message) -> list[Message]:
        cards = parsed(element(prompt.text, "send_user_message_question_reply"))
        if isinstance(cards, list):
            add_pieces(session, prompt, [])
            pairs = [(text_of(card, "question"), text_of(card, "answer")) for card in cards if isinstance(card, dict)]
            session.messages += (found := exchange(replace(prompt, part_of=prompt.id), pairs))
            return found
        text = _IMAGE.sub("[image]", prompt.text)
        return add_pieces(session, prompt, pieces(text, is_headless=self.meta.get("source") == "exec"))

    def _add_reply(self, session: Conversation, reply: Message) -> list[Message]:
        text, *rest = _PLAN.split(_BOOKKEEPING.sub("", reply.text))
        known = {message.text for message in self._others.values()} if rest else set()
        plans = [plan.strip() for plan in rest[::2] if plan.strip() not in known]
        text = paragraphs([part.strip() for part in (text, *rest[1::2])])
        found = add_pieces(session, reply, [Piece(text)] if text else [])
        session.messages += (parts := [part_of(reply, n, plan, "artifact", "plan") for n, plan in enumerate(plans, 1)])
        return found + parts


def _answer(given: Record) -> str:
    """The choices made, and any note typed beside them."""
    return paragraphs([text.removeprefix("user_note: ") for text in list_of(given, "answers") if isinstance(text, str)])


def _review(review: Record) -> str:
    findings = (f"{text_of(found, 'title')}\n{text_of(found, 'body')}" for found in records_of(review, "findings"))
    return paragraphs([text_of(review, "overall_explanation"), *findings])


def _withdraw(said: list[Message], others: list[Message], rollbacks: list[tuple[float, int]]) -> None:
    """Each rollback takes back that many of the turns before it."""
    live: list[Message] = []
    steps: list[tuple[float, Message | int]] = [*((m.order, m) for m in (*said, *others)), *rollbacks]
    for _, step in sorted(steps, key=lambda step: step[0]):
        if isinstance(step, Message):
            live.append(step)
            continue
        while step > 0 and live:
            last = live.pop()
            last.superseded = True
            step -= last.role == "user" and not last.name


def _is_before(first: str, second: str) -> bool:
    """Version 7 UUIDs sort by their time."""
    return first[13:15] == second[13:15] == "-7" and first[:13] < second[:13]
