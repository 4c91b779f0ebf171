"""Putting the wake-up file together: the identity, then pins, then the best statements that still fit."""

import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from palace.formats.errors import PalaceError
from palace.formats.files import read_edited
from palace.formats.settings import IDENTITY_FILE
from palace.formats.store.core import Store
from palace.formats.store.corrections import corrections, is_muted
from palace.formats.store.sql import in_place
from palace.formats.text import one_line, printable
from palace.formats.times import iso_day
from palace.formats.tokens import count_tokens, fit_tokens
from palace.formats.words import terms
from palace.wakeup.entered import with_entered_facts
from palace.wakeup.ranking import TAG_ORDER, ranked_statements
from palace.wakeup.statement import IDENTITY_TAG, Statement
from palace.wakeup.wake import template_path

_IDENTITY_SHARE = 0.6
"""A long identity is cut to this share of the budget when there is anything else to say."""

_REPEATED = 0.75
"""A mined statement is left out if one sentence of the user's own has this share of its words."""

_MOST_MISSES = 60
_RECENT_CHATS = 6
_CHAT_TOKENS = 20

log = logging.getLogger(__name__)


class Line(NamedTuple):
    tag: str
    statements: list[str]


class WakeUpFile(NamedTuple):
    text: str
    identity: str
    statements: list[Statement]
    """In the order in which they stand."""


Render = Callable[[str, list[Statement]], str]


def compose(store: Store, wing: str | None, budget: int) -> WakeUpFile:
    """The whole text counts at most `budget` tokens."""
    render = _renderer(store, wing)
    identity = read_identity(store.folder)
    with store.snapshot():
        candidates = list(_candidates(store, wing, identity))
    room = budget - count_tokens(render("", []))
    if room < 0:
        raise PalaceError(f"{template_path(store)}: the template's own text is over the budget of {budget} tokens")
    share = int(room * _IDENTITY_SHARE) if candidates else room
    shown = fit_tokens(identity, share)
    while count_tokens(render(shown, [])) > budget:
        share -= 1
        shown = fit_tokens(identity, share)
    if shown != identity:
        log.warning("%s was cut to fit the budget of %d tokens", store.folder / IDENTITY_FILE, budget)
    chosen: list[Statement] = []
    misses = 0
    own = [terms(sentence) for sentence in re.split(r"[\n。；]|[.;] ", shown) if sentence]
    for candidate in candidates:
        if candidate.facts and _repeats(candidate.text, own):
            continue
        if count_tokens(render(shown, [*chosen, candidate])) <= budget:
            chosen.append(candidate)
            if not candidate.facts:
                own.append(terms(candidate.text))
        elif candidate.tag == "PIN":
            log.warning("The pin %r does not fit the budget of %d tokens", candidate.text, budget)
        elif (misses := misses + 1) > _MOST_MISSES:
            break
    return WakeUpFile(render(shown, chosen), shown, _in_order(chosen))


def _repeats(text: str, own: list[frozenset[str]]) -> bool:
    """A change is news to a sentence that lacks the new value, and so is another number."""
    if not own or not (words := terms(text)):
        return False
    needed = {word for word in words if word[0].isdigit()} | (terms(text.rpartition("→")[2]) if "→" in text else set())
    return any(needed <= sentence and len(words & sentence) >= _REPEATED * len(words) for sentence in own)


def read_identity(folder: Path) -> str:
    """identity.txt without its comment lines."""
    lines = (read_edited(folder / IDENTITY_FILE) or "").splitlines()
    return printable("\n".join(line.rstrip() for line in lines if line.strip() and not line.lstrip().startswith("#")))


def _candidates(store: Store, wing: str | None, identity: str) -> Iterator[Statement]:
    mutes = [mute.text for mute in corrections(store.db, "mute")]
    said = {line.casefold() for line in identity.splitlines()}
    for pin in corrections(store.db, "pin"):
        if not pin.wing or not wing or pin.wing.casefold() == wing.casefold():
            said.add(pin.text.casefold())
            yield Statement("PIN", pin.text, f"pinned on {iso_day(pin.time)}")
    for statement in with_entered_facts(store, ranked_statements(store, wing) or _recent_chats(store, wing), wing):
        text = one_line(statement.text)
        if (identity and statement.tag == IDENTITY_TAG) or text.casefold() in said or is_muted(text, mutes):
            continue
        said.add(text.casefold())
        yield statement._replace(text=text)


def _recent_chats(store: Store, wing: str | None) -> list[Statement]:
    """For a history that says nothing about its owner: what it was last about."""
    place, values = in_place(wing, None, "d")
    rows = store.db.execute(
        "SELECT s.text, d.n, max(d.time) AS last FROM drawers d JOIN summaries s USING (conversation)"
        f" WHERE {place} GROUP BY d.conversation ORDER BY last DESC, d.id LIMIT ?",
        (*values, _RECENT_CHATS),
    )
    return [
        Statement("CHATS", fit_tokens(text, _CHAT_TOKENS).replace("|", "/"), "a recent chat; no facts found", (drawer,))
        for text, drawer, _ in rows
        if text
    ]


def _in_order(statements: list[Statement]) -> list[Statement]:
    return sorted(statements, key=lambda s: (TAG_ORDER.index(s.tag) if s.tag in TAG_ORDER else len(TAG_ORDER), s.tag))


def _renderer(store: Store, wing: str | None) -> Render:
    path = template_path(store)
    source = read_edited(path)
    if source is None:
        raise PalaceError(f"{path}: the wake-up template named in palace.toml does not exist")
    environment = SandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    try:
        template = environment.from_string(source)
    except jinja2.TemplateSyntaxError as error:
        raise PalaceError(f"{path}, line {error.lineno}: {error.message}") from error

    def render(identity: str, statements: list[Statement]) -> str:
        lines: dict[str, Line] = {}
        for statement in _in_order(statements):
            lines.setdefault(statement.tag, Line(statement.tag, [])).statements.append(statement.text)
        try:
            return template.render(identity=identity, lines=list(lines.values()), wing=wing, today=iso_day(store.now()))
        except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError) as error:
            raise PalaceError(f"{path}: {error}") from error

    return render
