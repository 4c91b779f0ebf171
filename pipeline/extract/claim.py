"""The one record that closets, facts, hooks and the dossier all read."""

from typing import NamedTuple

from palace.formats import aaak

LEAST_LASTING = 0.06
"""A claim that is less likely to last is no candidate for a fact."""

OWN = "own"
ADVICE = "ADVICE"
"""The tag of what an assistant put forward."""


class Claim(NamedTuple):
    """One thing that somebody said, and where."""

    turn: int
    """A position in `Chat.turns`."""
    start: int
    end: int
    tag: str
    """What kind of thing it says, such as `PREF`; or the tag that the writer of a note gave it."""
    text: str
    """One AAAK statement."""
    weight: float = 0
    """Its worth in a closet, from 0 to 1. With none, it stands in no closet."""
    plain: float = 0
    """The chance that it is the speaker's own statement, and can be understood alone."""
    lasting: float = 0
    """The chance that it is that, and will also be of use in some months."""
    core: float = 0
    """The chance that, if it is plain, it is among the first things to tell about the speaker."""
    voice: str = OWN
    """Or `quoted` or `fiction`; `profile` for standing instructions, `memory` for what a service noted about the user,
    and `note` for a note, a diary or a document."""
    stars: int = 0
    subject: str = ""
    """From here on, what an exact frame found. An empty subject is the speaker."""
    predicate: str = ""
    object: str = ""
    old: str = ""
    """The value that it puts out of date."""
    purpose: str = ""
    """What the object is for, or the employer that a role is at."""
    reason: str = ""
    replacing: int = 0
    """1 if the value is said to be new, -1 if it is said to stand beside another, and else 0."""
    due: float | None = None
    """The last day ahead that it names."""


def closet_tag(tag: str, role: str, speaker: str, voice: str) -> str:
    """The line of a closet that a claim stands on. What a person said stands under their name."""
    if role == "person":
        return aaak.as_tag(speaker)
    return "FACT" if tag in ("ME", "TEAM", "PROJ", "NEXT") and voice != "note" else tag
