"""What importers yield. Every time is an aware datetime, or None when the source gives none."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

Role = Literal["user", "assistant", "person", "bot", "document"]
"""`user` is the owner talking to an AI, `person` a named human, `bot` any other program, even one that writes in the
user's turn, and `document` text with no speaker."""

MessageKind = Literal["speech", "attachment", "artifact", "memory", "instructions"]
"""An `attachment` is quoted: pasted, uploaded or forwarded. `memory` is a model-written note about the user, and
`instructions` are the user's standing ones, with their profile."""

ANSWER = "answer"
"""The name of what the user says during an agent's turn: an answer to its question, or why a call is refused."""

ConversationKind = Literal["chat", "document", "note", "diary"]
Mode = Literal["convos", "projects"]


@dataclass(slots=True)
class Message:
    id: str
    """The service's own id. One id with another text is an edit."""
    role: Role
    speaker: str
    """The label in drawers: a person's or bot's name, `user`, `assistant`, or empty for a document."""
    text: str
    time: datetime | None
    order: float
    """Sorts the conversation, and must agree between overlapping exports: a tree depth, an index or a stamp."""
    kind: MessageKind = "speech"
    name: str = ""
    """The file name or title of an attachment or artifact."""
    superseded: bool = False
    """On an abandoned branch, deleted, or the text from before an edit."""
    edited: datetime | None = None
    part_of: str = ""
    """The id of the message that this was cut from or came with. What the user did to that one holds for this too."""
    trimmed: bool = False
    """Something was cut from the text, so a longer copy in the record is not the better one."""


@dataclass(slots=True)
class Trace:
    """One tool call of a coding agent, cut down to what events need."""

    id: str
    order: float
    """On the same scale as the `order` of the conversation's messages."""
    time: datetime | None
    tool: str
    """The service's own name for the tool."""
    action: Literal["read", "edit", "run", "search", "todo", "delegate", "other"]
    target: str = ""
    """The path, command, pattern or delegated task."""
    detail: str = ""
    """For `todo`, one `status: item` a line; for `edit`, a short `old → new`."""
    output: str = ""
    """The head and tail of the result; longer when the call failed."""
    status: Literal["ok", "error", "unknown"] = "unknown"
    """A call read again with its result replaces the `unknown` one."""
    agent: str = ""
    """The subagent that made the call, or that a `delegate` call started."""


@dataclass(slots=True)
class Conversation:
    source: str
    """The name that its importer gives, such as chatgpt or slack; or entered."""
    id: str
    """Unique within the source, and never made from where the export lies."""
    title: str
    messages: list[Message]
    """All of them, or only the new ones of a resumed transcript."""
    updated: datetime | None = None
    """Tells the newer of two copies. The latest message's time counts as well."""
    kind: ConversationKind = "chat"
    group: str = ""
    """The Slack channel, ChatGPT project id, claude.ai project name, or a diary's agent."""
    project: str = ""
    """The root folder of the repository or project."""
    wing: str = ""
    room: str = ""
    """Where the source itself files it, if it does."""
    traces: list[Trace] = field(default_factory=list)
    shared_ids: bool = False
    """Message and trace ids are unique in the whole source, and forks repeat them."""
    origin: str = ""
    """The file it was read from."""
    dropped: list[str] = field(default_factory=list)
    """The ids of messages and traces that are left out on purpose, and that an earlier release may have recorded."""
    branched_from: str = ""
    """The id of the chat whose opening this one repeats, in a source without `shared_ids`."""
    masked_id: str = ""
    """Set by the pipeline when `id` spells a forgotten text. It is stored instead; keys are still made from `id`."""


@dataclass(frozen=True, slots=True)
class Owner:
    """A name of the account's holder."""

    name: str


@dataclass(frozen=True, slots=True)
class Identity:
    """L0 text from another memory tool."""

    text: str


@dataclass(frozen=True, slots=True)
class Triple:
    """A fact entered in another memory tool. Dates are ISO 8601."""

    subject: str
    predicate: str
    object: str
    valid_from: str | None = None
    valid_to: str | None = None
    source: str = field(default="", compare=False)
    origin: str = field(default="", compare=False)
    """As those of a `Conversation`."""


@dataclass(frozen=True, slots=True)
class Skipped:
    """Input left out on purpose. `reason` is a short fixed phrase, so that reasons can be counted."""

    reason: str
    count: int = 1


@dataclass(frozen=True, slots=True)
class Failure:
    """Input that could not be read. It is tried again on the next run."""

    location: str
    cause: str


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """Follows everything read from one file, zip or channel. It is saved unless some of that failed."""

    location: str
    fingerprint: str
    """Changes when the input does, and costs no more than a `stat` per file."""
    cursor: str = ""
    """The importer's own note of where a growing transcript stopped."""
    conversations: int = 0


@dataclass(frozen=True, slots=True)
class Unchanged:
    """Input whose saved checkpoint still matches, so it was not opened."""

    conversations: int


Item = Conversation | Owner | Identity | Triple | Skipped | Failure | Checkpoint | Unchanged
