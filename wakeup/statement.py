"""One statement of the wake-up file."""

from typing import NamedTuple

from palace.formats.store.facts import Held

IDENTITY_TAG = "ME"


class Statement(NamedTuple):
    tag: str
    """The line it stands on, such as `TEAM`."""
    text: str
    why: str
    """Why it was chosen, for `--explain`."""
    facts: tuple[Held, ...] = ()
    """Those that it states. A pin has none."""
    is_name: bool = False
    """It is the owner's name, which the next statement of its line follows after a comma."""
