"""One statement of the wake-up file, and how statements are set out in lines."""

from collections.abc import Iterable
from typing import NamedTuple

from palace.formats.store.corrections import has_word
from palace.formats.store.facts import MINED, TOPIC, Held
from palace.formats.text import has_cjk
from palace.wakeup.template import Line

IDENTITY_TAG, PIN_TAG = "ME", "PIN"
# A new line also needs an entry in ranking.py, a source in pipeline/facts, and a mention in refine's instructions.
TAG_ORDER = (IDENTITY_TAG, PIN_TAG, "TEAM", "PROJ", "FACT", "DEC", "PREF", "NEXT", TOPIC)


class WakeUpStatement(NamedTuple):
    tag: str
    """The line it stands on, such as `TEAM`."""
    text: str
    why: str
    """Why it was chosen, for `--explain`."""
    origin: str = MINED
    """Or `refined`; or `entered`, for all that comes from the user."""
    facts: tuple[Held, ...] = ()
    """Those that it states. A pin has none."""
    is_name: bool = False
    """It is the owner's name."""
    follows_name: bool = False
    """It says what the owner is, so it may stand after their name and a comma."""


def in_order(statements: Iterable[WakeUpStatement]) -> list[WakeUpStatement]:
    """Line by line. The owner's name leads, and then their role; a statement that holds the name stands in for it."""
    statements = list(statements)
    name = next((statement for statement in statements if statement.is_name), None)
    others = [statement for statement in statements if statement.tag == IDENTITY_TAG and statement is not name]
    bearers = [other for other in others if name and has_word(other.text.casefold(), name.text.casefold())]
    leader = bearers[0] if bearers else name

    def place(statement: WakeUpStatement) -> tuple[int, str, bool, bool]:
        line = TAG_ORDER.index(statement.tag) if statement.tag in TAG_ORDER else len(TAG_ORDER)
        return line, statement.tag, statement is not leader, not statement.follows_name

    return sorted((statement for statement in statements if not (bearers and statement is name)), key=place)


def as_lines(statements: Iterable[WakeUpStatement]) -> list[Line]:
    """Commas join the owner's name to their role, and the topics into one list."""
    lines: dict[str, Line] = {}
    before = None
    for statement in in_order(statements):
        texts = lines.setdefault(statement.tag, Line(statement.tag, [])).statements
        if texts and statement.tag == TOPIC:
            texts[-1] += ("、" if has_cjk(texts[-1][-1]) and has_cjk(statement.text) else ", ") + statement.text
        elif texts and before and before.is_name and statement.follows_name:
            texts[-1] += ("，" if has_cjk(statement.text) else ", ") + statement.text
        else:
            texts.append(statement.text)
        before = statement
    return list(lines.values())
