"""Asking the endpoint that the user configured, through its vendor's SDK. There is no default endpoint."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from ipaddress import ip_address
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from palace.formats.errors import PalaceError
from palace.formats.settings import Llm
from palace.formats.tokens import count_tokens, is_exact
from palace.pipeline.refine.llm.replies import (
    Fault,
    NoReply,
    Reply,
    Usage,
    fault_of_status,
    finished_reply,
    quoted,
    token_count,
)

_RETRIES = 1
_NO_KEY = "none"
"""Sent when `key_env` is not set, since an SDK insists on a key."""

_LEAST_SHARE = 0.6
"""Of palace's count of a prompt. Models cut text into tokens differently, so only a large shortfall shows a loss."""
_LEAST_SHARE_OF_ESTIMATE = 0.25
_SHORT_PROMPT = 1024
"""Any context holds this many tokens, so a low count of a shorter prompt means only that part of it was cached."""
_USUAL_CONTEXTS = frozenset(2**power for power in range(11, 18))

_TOO_LONG = re.compile(r"context[ _](size|length|window)|prompt is too long", re.IGNORECASE)
_MORE_CONTEXT = "Raise the server's context (OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama.cpp)"


class _Completion(NamedTuple):
    text: str
    stop_reason: str | None
    tokens_in: int
    tokens_out: int


class Endpoint:
    """Text goes to the configured address alone: redirects are not followed, and loopback takes no proxy."""

    def __init__(self, settings: Llm) -> None:
        check_endpoint(settings)
        if not find_spec(settings.api):
            raise NoReply(Fault.NOT_INSTALLED, "The model needs SDKs. In palace's checkout, run: pip install '.[llm]'")
        self._key = os.environ.get(settings.key_env, "").strip() if settings.key_env else _NO_KEY
        if not self._key or not (self._key.isascii() and self._key.isprintable()):
            raise NoReply(Fault.NOT_LOGGED_IN, "The variable that llm.key_env in palace.toml names does not hold a key")
        self._settings = settings
        self._host = urlsplit(settings.url).hostname or ""

    @property
    def notice(self) -> str:
        place = "on this computer" if _is_loopback(self._host) else f"at {self._host}"
        return f"The text goes to the server {place}, for its model {self._settings.model}. That server may keep it."

    def ask(self, instructions: str, text: str, cap: int | None = None) -> Reply:
        cap = cap or self._settings.reply_tokens
        sent: list[object] = []
        transport = {
            "follow_redirects": False,
            "trust_env": not _is_loopback(self._host),
            "event_hooks": {"request": [sent.append]},
        }
        complete = self._ask_anthropic if self._settings.api == "anthropic" else self._ask_openai
        try:
            completion = complete(instructions, text, cap, transport)
        except NoReply as error:
            error.usage = Usage(requests=len(sent) or 1)
            raise
        usage = Usage(completion.tokens_in, completion.tokens_out, len(sent))
        _check_prompt(count_tokens(instructions) + count_tokens(text), usage)
        _check_ending(completion.stop_reason, cap, usage)
        return finished_reply("The endpoint", completion.text, usage)

    def _ask_anthropic(self, instructions: str, text: str, cap: int, transport: dict[str, Any]) -> _Completion:
        import anthropic  # deferred: an optional extra

        settings = self._settings
        with _without_sdk_variables():
            client = anthropic.Anthropic(
                api_key=self._key,
                base_url=settings.url.rstrip("/").removesuffix("/v1"),
                timeout=settings.timeout,
                max_retries=_RETRIES,
                http_client=anthropic.DefaultHttpxClient(**transport),
            )
        effort: dict[str, object] = {}
        if settings.reasoning_effort == "none":
            effort = {"thinking": {"type": "disabled"}}
        elif settings.reasoning_effort:
            effort = {"output_config": {"effort": settings.reasoning_effort}}
        with client, self._failures(anthropic.APIError, anthropic.APITimeoutError):
            message = client.messages.create(
                model=settings.model,
                max_tokens=cap,
                system=instructions,
                messages=[{"role": "user", "content": text}],
                extra_body=effort,
            )
            return _Completion(
                "".join(block.text for block in message.content if block.type == "text"),
                message.stop_reason,
                _counted(message.usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
                _counted(message.usage, "output_tokens"),
            )

    def _ask_openai(self, instructions: str, text: str, cap: int, transport: dict[str, Any]) -> _Completion:
        import openai  # deferred: an optional extra

        settings = self._settings
        with _without_sdk_variables():
            client = openai.OpenAI(
                api_key=self._key,
                base_url=settings.url,
                timeout=settings.timeout,
                max_retries=_RETRIES,
                http_client=openai.DefaultHttpxClient(**transport),
            )
        # OpenAI's own newer models refuse max_tokens, and many compatible servers ignore its successor.
        limit = "max_completion_tokens" if "openai" in self._host.split(".") else "max_tokens"
        effort = {"reasoning_effort": settings.reasoning_effort} if settings.reasoning_effort else {}
        with client, self._failures(openai.APIError, openai.APITimeoutError):
            completion = client.chat.completions.create(
                model=settings.model,
                messages=[{"role": "system", "content": instructions}, {"role": "user", "content": text}],
                extra_body={limit: cap, **effort},
            )
            choice = completion.choices[0]
            return _Completion(
                choice.message.content if isinstance(choice.message.content, str) else "",
                choice.finish_reason,
                _counted(completion.usage, "prompt_tokens"),
                _counted(completion.usage, "completion_tokens"),
            )

    @contextmanager
    def _failures(self, refusal: type[Exception], timeout: type[Exception]) -> Iterator[None]:
        """The SDKs do not check a reply's shape, so a wrong one shows only when it is read."""
        try:
            yield
        except timeout as error:
            message = f"The endpoint gave no reply in {self._settings.timeout:g} seconds. Raise llm.timeout"
            raise NoReply(Fault.TIMED_OUT, f"{message} in palace.toml") from error
        except refusal as error:
            if status := getattr(error, "status_code", None):
                raise self._refusal(status, getattr(error, "body", None)) from error
            cause = quoted(error.__cause__ or error)
            raise NoReply(Fault.OTHER, f"The endpoint at {self._host} could not be reached: {cause}") from error
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise NoReply(Fault.OTHER, "The endpoint's reply is not in the API's format") from error

    def _refusal(self, status: int, body: object) -> NoReply:
        for name in ("error", "message"):
            body = body.get(name, body) if isinstance(body, dict) else body
        said = str(body or "no reason given")
        if self._settings.key_env:
            said = said.replace(self._key, "[key]")
        fault, message = fault_of_status(status), f"The endpoint answered HTTP {status}: {quoted(said)}"
        if fault is Fault.REFUSED and _TOO_LONG.search(said):
            return NoReply(Fault.PROMPT_CUT, f"{message}. {_MORE_CONTEXT}")
        if fault is Fault.NOT_LOGGED_IN:
            message += ". Check llm.key_env in palace.toml"
        return NoReply(fault, message)


def check_endpoint(settings: Llm) -> None:
    """Half a set-up is an error, so that it is not mistaken for a working one."""
    if settings.api not in ("anthropic", "openai"):
        raise PalaceError(f'llm.api in palace.toml must be "anthropic" or "openai", not {settings.api!r}')
    try:
        address = urlsplit(settings.url)
        sound = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        sound = False
    if not sound:
        raise PalaceError("llm.url in palace.toml must be the endpoint's address, starting with http:// or https://")
    if not settings.model:
        raise PalaceError("llm.model in palace.toml must name a model")
    if not settings.reply_tokens:
        raise PalaceError("llm.reply_tokens in palace.toml must be more than 0")


def _check_prompt(sent: int, usage: Usage) -> None:
    """Ollama drops the start of a prompt that its context cannot hold, and only its count of tokens shows that."""
    read = usage.tokens_in
    far_fewer = read < sent * (_LEAST_SHARE if is_exact() else _LEAST_SHARE_OF_ESTIMATE)
    fills_context = read < sent and not _USUAL_CONTEXTS.isdisjoint((read, read + 1))
    if read and sent > _SHORT_PROMPT and (far_fewer or fills_context):
        message = f"The endpoint read only {read:,} tokens of a prompt of about {sent:,}. {_MORE_CONTEXT}"
        raise NoReply(Fault.PROMPT_CUT, message, usage)


def _check_ending(stop_reason: str | None, cap: int, usage: Usage) -> None:
    if stop_reason in ("refusal", "content_filter"):
        raise NoReply(Fault.REFUSED, f"The endpoint declined to answer ({stop_reason})", usage)
    if stop_reason not in ("length", "max_tokens", "model_context_window_exceeded"):
        return
    if 0 < usage.tokens_out < cap:
        message = f"The reply was cut off after {usage.tokens_out:,} tokens, short of the cap. {_MORE_CONTEXT}"
    else:
        message = (
            f"The reply was cut off at {cap:,} tokens, which include any thinking."
            " Raise llm.reply_tokens or lower llm.reasoning_effort in palace.toml"
        )
    raise NoReply(Fault.REPLY_CUT, message, usage)


@contextmanager
def _without_sdk_variables() -> Iterator[None]:
    """A new SDK client takes headers and account ids from the environment, and would send them to any address."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith(("ANTHROPIC_", "OPENAI_"))}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _counted(usage: object, *names: str) -> int:
    return sum(token_count(getattr(usage, name, 0)) for name in names)
