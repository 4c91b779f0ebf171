"""A claim that the optional model made, and that was found to quote its drawer."""

from typing import NamedTuple


class ModelClaim(NamedTuple):
    drawer: int
    """A position in `Chat.drawers`."""
    turn: int
    """The position in `Chat.turns` of the message quoted, which gives the speaker and the time."""
    start: int
    """The quote's offset in that message."""
    quote: str
    text: str
    """One short statement that stands alone, in the speaker's language."""
    hall: str
    subject: str
    """`I` is the speaker. This, `predicate` and `object` are all empty unless the claim is a lasting fact."""
    predicate: str
    object: str
