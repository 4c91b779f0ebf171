"""Putting the wake-up file together: the identity, then pins, then the best statements that still fit."""

import logging
from collections.abc import Callable, Iterator
from typing import NamedTuple

from palace.formats.errors import PalaceError
from palace.formats.repeats import MOSTLY, WHOLLY, Content, content_of, repeats
from palace.formats.settings import IDENTITY_FILE, Settings
from palace.formats.short_counts import short_counter
from palace.formats.store.core import Store
from palace.formats.store.corrections import corrections, is_muted
from palace.formats.store.facts import ENTERED, MINED, STANDING
from palace.formats.times import iso_day
from palace.formats.tokens import fit_tokens
from palace.wakeup.identity import IdentityText, read_identity
from palace.wakeup.ranking import ranked_statements
from palace.wakeup.statement import PIN_TAG, WakeUpStatement, as_lines, in_order
from palace.wakeup.template import load_template, template_path

_IDENTITY_SHARE = 0.6
"""A long identity is cut to this share of the budget when there is anything else to say."""

_LESSER_WEIGHT = 0.3
"""A file longer than usual takes facts down to this weight. They matter less."""

_LEAST_PLAIN = 0.75
"""But only if their words are this likely to be understood alone."""

_MOST_MISSES = 60
_FEW_WORDS = 2

log = logging.getLogger(__name__)


class WakeUpFile(NamedTuple):
    text: str
    tokens: int
    identity: str
    statements: list[WakeUpStatement]
    """In the order in which they stand."""
    unfitted: list[WakeUpStatement]
    """Those for which there was no room, best first."""


def compose(store: Store, wing: str | None, budget: int) -> WakeUpFile:
    """The whole text counts at most `budget` tokens."""
    render, count = load_template(store, wing), short_counter()
    identity = read_identity(store.folder)
    with store.snapshot():
        candidates = list(_candidates(store, wing, _LESSER_WEIGHT if budget > Settings().wake_up.budget else STANDING))
    room = budget - count(render("", []))
    if room < 0:
        raise PalaceError(f"{template_path(store)}: the template's own text is over the budget of {budget} tokens")
    whole = IdentityText(identity)
    share = room if all(map(whole.covers, candidates)) else int(room * _IDENTITY_SHARE)
    shown = fit_tokens(identity, share, count)
    while count(render(shown, [])) > budget:
        share -= 1
        shown = fit_tokens(identity, share, count)
    if shown != identity:
        log.warning("%s was cut to fit the budget of %d tokens", store.folder / IDENTITY_FILE, budget)
    chosen, unfitted = _fill(
        candidates, IdentityText(shown), lambda some: count(render(shown, as_lines(some))) <= budget
    )
    for pin in (statement for statement in unfitted if statement.tag == PIN_TAG):
        log.warning("The pin %r does not fit the budget of %d tokens", pin.text, budget)
    text = render(shown, as_lines(chosen))
    return WakeUpFile(text, count(text), shown, in_order(chosen), unfitted)


def unsaid(file: WakeUpFile, statements: list[WakeUpStatement]) -> list[WakeUpStatement]:
    """Those that would add something to the file."""
    identity = IdentityText(file.identity)
    said = [*identity.said, *(content_of(statement.text) for statement in file.statements)]
    return [s for s in statements if not identity.covers(s) and not _is_repeat(s, content_of(s.text), said)]


def _candidates(store: Store, wing: str | None, least: float) -> Iterator[WakeUpStatement]:
    for pin in corrections(store.db, "pin"):
        if not pin.wing or not wing or pin.wing.casefold() == wing.casefold():
            yield WakeUpStatement(PIN_TAG, pin.text, f"pinned on {iso_day(pin.time)}", ENTERED)
    mutes = [mute.text for mute in corrections(store.db, "mute")]
    yield from (
        found for found in ranked_statements(store, wing, least, _LEAST_PLAIN) if not is_muted(found.text, mutes)
    )


def _fill(
    candidates: list[WakeUpStatement], identity: IdentityText, fits: Callable[[list[WakeUpStatement]], bool]
) -> tuple[list[WakeUpStatement], list[WakeUpStatement]]:
    """Those that are chosen, and those that do not fit. A repeat is in neither."""
    chosen: list[tuple[WakeUpStatement, Content]] = []
    unfitted: list[WakeUpStatement] = []
    said, misses = list(identity.said), 0
    for candidate in candidates:
        content = content_of(candidate.text)
        if _is_repeat(candidate, content, said) or (candidate.tag != PIN_TAG and identity.covers(candidate)):
            continue
        if candidate.origin == MINED and any(_enlarges(content, *pair) for pair in chosen):
            continue
        together = [*(pair for pair in chosen if not _takes_in(candidate, content, *pair)), (candidate, content)]
        if misses <= _MOST_MISSES and fits([statement for statement, _ in together]):
            chosen = together
            said.append(content)
        else:
            unfitted.append(candidate)
            misses += candidate.tag != PIN_TAG
    return [statement for statement, _ in chosen], unfitted


def _is_repeat(statement: WakeUpStatement, content: Content, said: list[Content]) -> bool:
    """What the user entered, or their model wrote, gives way only to the same words."""
    share = MOSTLY if statement.origin == MINED else WHOLLY
    return not statement.is_name and any(repeats(content, earlier, share) for earlier in said)


def _enlarges(content: Content, earlier: WakeUpStatement, its_content: Content) -> bool:
    """Whether it only adds detail to what the user or their model chose to say."""
    return earlier.origin != MINED and len(its_content.words) > _FEW_WORDS and repeats(its_content, content, WHOLLY)


def _takes_in(statement: WakeUpStatement, content: Content, earlier: WakeUpStatement, its_content: Content) -> bool:
    """A mined statement takes the place of another of its line that it holds whole."""
    mined = statement.origin == earlier.origin == MINED and not earlier.is_name
    return mined and statement.tag == earlier.tag and repeats(its_content, content, WHOLLY)
