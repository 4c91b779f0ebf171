"""Asking the endpoint that the user configured, through its vendor's SDK. There is no default endpoint."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import NamedTuple
from urllib.parse import urlsplit

from palace.formats.errors import PalaceError
from palace.formats.settings import Llm

ANSWER_TOKENS = 600
_RETRIES = 1
_NO_KEY = "none"
"""Sent when `key_env` is not set. Given no key, an SDK would send the one in its vendor's usual variable."""


class Reply(NamedTuple):
    text: str
    tokens_in: int
    tokens_out: int
    """As the endpoint counts them; 0 if it does not say."""


class NoReply(Exception):
    """A timeout, a rate limit, or any other refusal."""


Ask = Callable[[str, str], Reply]
"""Given the instructions and the text."""


def is_configured(settings: Llm) -> bool:
    """Whether a model is set up. Half a set-up is an error, so that it is not mistaken for a working one."""
    if not (settings.api or settings.url or settings.model):
        return False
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
    return True


@contextmanager
def connect(settings: Llm) -> Iterator[Ask]:
    """Redirects are not followed, so text goes to the configured address alone."""
    if not find_spec(settings.api):
        raise PalaceError("The model needs the vendors' SDKs: pip install 'palace-memory[llm]'")
    key = os.environ.get(settings.key_env, "").strip() if settings.key_env else _NO_KEY
    if not key or not (key.isascii() and key.isprintable()):
        raise PalaceError("The variable that llm.key_env in palace.toml names does not hold a key")
    with (_anthropic if settings.api == "anthropic" else _openai)(settings, key) as ask:
        yield ask


@contextmanager
def _anthropic(settings: Llm, key: str) -> Iterator[Ask]:
    import anthropic  # deferred: an optional extra

    def ask(instructions: str, text: str) -> Reply:
        with _failures(anthropic.APIError):
            message = client.messages.create(
                model=settings.model,
                max_tokens=ANSWER_TOKENS,
                system=instructions,
                messages=[{"role": "user", "content": text}],
            )
            said = "".join(block.text for block in message.content if block.type == "text")
            return _reply(said, message.usage, "input_tokens", "output_tokens")

    with anthropic.Anthropic(
        api_key=key,
        base_url=settings.url.rstrip("/").removesuffix("/v1"),
        timeout=settings.timeout,
        max_retries=_RETRIES,
        http_client=anthropic.DefaultHttpxClient(follow_redirects=False),
    ) as client:
        yield ask


@contextmanager
def _openai(settings: Llm, key: str) -> Iterator[Ask]:
    import openai  # deferred: an optional extra

    def ask(instructions: str, text: str) -> Reply:
        # OpenAI's own newer models refuse max_tokens, and many compatible servers ignore its successor.
        limit = "max_completion_tokens" if "openai" in str(client.base_url.host).split(".") else "max_tokens"
        with _failures(openai.APIError):
            completion = client.chat.completions.create(
                model=settings.model,
                messages=[{"role": "system", "content": instructions}, {"role": "user", "content": text}],
                extra_body={limit: ANSWER_TOKENS},
            )
            said = completion.choices[0].message.content
            return _reply(said, completion.usage, "prompt_tokens", "completion_tokens")

    with openai.OpenAI(
        api_key=key,
        base_url=settings.url,
        timeout=settings.timeout,
        max_retries=_RETRIES,
        http_client=openai.DefaultHttpxClient(follow_redirects=False),
    ) as client:
        yield ask


@contextmanager
def _failures(refusal: type[Exception]) -> Iterator[None]:
    """The SDKs do not check a reply's shape, so a wrong one shows only when it is read."""
    try:
        yield
    except refusal as error:
        status = getattr(error, "status_code", None)
        raise NoReply(f"HTTP status {status}" if status else str(error).rstrip(".")) from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise NoReply("its reply is not in the API's format") from error


def _reply(text: object, usage: object, *names: str) -> Reply:
    tokens_in, tokens_out = (n if isinstance(n := getattr(usage, name, 0), int) and n > 0 else 0 for name in names)
    return Reply(text if isinstance(text, str) else "", tokens_in, tokens_out)
