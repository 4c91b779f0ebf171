"""What every model client gives back, and how it fails."""

from enum import Enum, auto
from typing import NamedTuple, Protocol

from palace.formats.errors import PalaceError
from palace.formats.text import one_line
from palace.pipeline.record.redact import redact

_QUOTED_CHARACTERS = 300


class Usage(NamedTuple):
    tokens_in: int = 0
    tokens_out: int = 0
    """As the other side counts them, with any thinking; 0 if it does not say."""
    requests: int = 1
    """With retries."""


class Reply(NamedTuple):
    text: str
    """Never empty, and without the model's thinking."""
    usage: Usage


class Fault(Enum):
    NOT_INSTALLED = auto()
    NOT_LOGGED_IN = auto()
    RATE_LIMITED = auto()
    TIMED_OUT = auto()
    REFUSED = auto()
    """The server will not take this request, though it may take another."""
    PROMPT_CUT = auto()
    REPLY_CUT = auto()
    UNUSABLE = auto()
    """The reply is empty, or is not what was asked for."""
    OTHER = auto()


class NoReply(PalaceError):
    """There is no whole reply to a whole prompt. The message can be shown as it is."""

    def __init__(self, fault: Fault, message: str, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.fault = fault
        self.usage = usage or Usage()


class ModelClient(Protocol):
    @property
    def notice(self) -> str:
        """Where the text goes and what remains of it, for the user to read before the first request."""

    def ask(self, instructions: str, text: str, cap: int | None = None) -> Reply:
        """Send the text as it is, or raise NoReply. A `cap` stands in for `llm.reply_tokens`, at an endpoint only."""


def finished_reply(sender: str, said: str, usage: Usage) -> Reply:
    """Some servers leave a model's thinking at the start of its reply."""
    text = said.rpartition("</think>")[2].strip()
    if not text or text.startswith("<think>"):
        raise NoReply(Fault.UNUSABLE, f"{sender} gave an empty reply", usage)
    return Reply(text, usage)


def fault_of_status(status: int) -> Fault:
    if status in (400, 413, 422):
        return Fault.REFUSED
    return {401: Fault.NOT_LOGGED_IN, 429: Fault.RATE_LIMITED}.get(status, Fault.OTHER)


def quoted(message: object) -> str:
    """Another program's words, made safe for a terminal and a log. A server may echo the key or the prompt."""
    return one_line(redact(str(message)), _QUOTED_CHARACTERS).rstrip(".")


def token_count(reported: object) -> int:
    return reported if isinstance(reported, int) and reported > 0 else 0
