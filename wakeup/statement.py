"""One statement of the wake-up file."""

from typing import NamedTuple

IDENTITY_TAG = "ME"


class Statement(NamedTuple):
    tag: str
    """The line it stands on, such as `TEAM`."""
    text: str
    why: str
    """Why it was chosen, for `--explain`."""
    drawers: tuple[int, ...] = ()
    """Its sources, by number."""
    facts: tuple[int, ...] = ()
    """The mined facts that it states. If the user ends or overrules one, the statement is left out."""
