"""Putting the wake-up file together: the identity, then pins, then the best statements that still fit."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from palace.formats.aaak import clean
from palace.formats.errors import PalaceError
from palace.formats.files import read_edited
from palace.formats.repeats import MOSTLY, WHOLLY, Content, content_of, repeats
from palace.formats.sentences import sentences
from palace.formats.settings import IDENTITY_FILE
from palace.formats.store.core import Store
from palace.formats.store.corrections import corrections, is_muted
from palace.formats.store.facts import ENTERED, MINED
from palace.formats.text import has_cjk, printable
from palace.formats.times import iso_day
from palace.formats.tokens import count_tokens, fit_tokens
from palace.wakeup.ranking import TAG_ORDER, ranked_statements
from palace.wakeup.statement import IDENTITY_TAG, Statement
from palace.wakeup.wake import template_path

_IDENTITY_SHARE = 0.6
"""A long identity is cut to this share of the budget when there is anything else to say."""

_MOST_MISSES = 60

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
    said = [content_of(part) for sentence in sentences(shown) for part in sentence.text.split(" | ")]
    for candidate in candidates:
        content = content_of(candidate.text)
        if _is_said(candidate, content, said, shown):
            continue
        others = [earlier for earlier in chosen if not _takes_in(candidate, content, earlier)]
        if count_tokens(render(shown, [*others, candidate])) <= budget:
            chosen = [*others, candidate]
            said.append(content)
        elif candidate.tag == "PIN":
            log.warning("The pin %r does not fit the budget of %d tokens", candidate.text, budget)
        elif (misses := misses + 1) > _MOST_MISSES:
            break
    return WakeUpFile(render(shown, chosen), shown, _in_order(chosen))


def _takes_in(statement: Statement, content: Content, earlier: Statement) -> bool:
    """A mined statement takes the place of another of its line that it holds whole."""
    mined = [one.facts and all(fact.origin == MINED for fact in one.facts) for one in (statement, earlier)]
    return all(mined) and statement.tag == earlier.tag and repeats(content_of(earlier.text), content, WHOLLY)


def _is_said(statement: Statement, content: Content, said: list[Content], identity: str) -> bool:
    """What the user entered gives way only to the same words. An identity stands in for the owner's name."""
    if statement.is_name:
        return bool(identity)
    by_user = all(fact.origin == ENTERED for fact in statement.facts)
    return any(repeats(content, earlier, WHOLLY if by_user else MOSTLY) for earlier in said)


def read_identity(folder: Path) -> str:
    """identity.txt without its comment lines."""
    lines = (read_edited(folder / IDENTITY_FILE) or "").splitlines()
    return printable("\n".join(line.rstrip() for line in lines if line.strip() and not line.lstrip().startswith("#")))


def _candidates(store: Store, wing: str | None, identity: str) -> Iterator[Statement]:
    """An identity replaces what was mined about who the owner is."""
    mutes = [mute.text for mute in corrections(store.db, "mute")]
    for pin in corrections(store.db, "pin"):
        if not pin.wing or not wing or pin.wing.casefold() == wing.casefold():
            yield Statement("PIN", pin.text, f"pinned on {iso_day(pin.time)}")
    for statement in ranked_statements(store, wing):
        replaced = identity and statement.tag == IDENTITY_TAG and any(f.origin == MINED for f in statement.facts)
        if not replaced and not is_muted(statement.text, mutes):
            yield statement._replace(text=clean(statement.text))


def _in_order(statements: list[Statement]) -> list[Statement]:
    """Line by line. The owner's name leads, and then their role."""

    def place(statement: Statement) -> tuple[int, str, bool, bool]:
        line = TAG_ORDER.index(statement.tag) if statement.tag in TAG_ORDER else len(TAG_ORDER)
        return line, statement.tag, not statement.is_name, not _follows_a_name(statement)

    return sorted(statements, key=place)


def _follows_a_name(statement: Statement) -> bool:
    return statement.tag == IDENTITY_TAG and any(fact.predicate == "role" for fact in statement.facts)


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
        ordered = _in_order(statements)
        for place, statement in enumerate(ordered):
            line = lines.setdefault(statement.tag, Line(statement.tag, []))
            if place and ordered[place - 1].is_name and _follows_a_name(statement):
                line.statements[-1] += ("，" if has_cjk(statement.text) else ", ") + statement.text
            else:
                line.statements.append(statement.text)
        try:
            return template.render(identity=identity, lines=list(lines.values()), wing=wing, today=iso_day(store.now()))
        except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError) as error:
            raise PalaceError(f"{path}: {error}") from error

    return render
