"""The built-in room that a topic's words point to, if they leave little doubt.

A wrong place hides a chat from whoever looks in the right one, so one word said in passing files nothing.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from palace.pipeline.split.lexicon import WORK_AREAS, lexicon

_TITLE_ROOM = 1.5
"""Repetition counts for less and less, so a title needs this to outweigh many words said in passing."""

_SAME_AREA = 0.35
"""The share of its neighbours' scores that a room gets."""

_RIVAL = 0.8
"""Another area with this share of the best one's score leaves the matter open, unless the title names the room."""

_LEAST_SHARE = 0.25
"""Of its area's score. A long chat that touches on many rooms belongs in none of them."""

_TITLED = 0.6
"""A room that the title names goes before a better one of another area, if it has this share of that one's score."""

_UNTITLED_SCORE, _UNTITLED_SHARE = 1.6, 0.45

_FAMILY = "family/"
"""Relatives come up in requests about anything, so one that the title leaves out is not the subject."""

_RELATIVE = 0.25
_SHORT_REQUEST = 8
"""In a request of no more telling words than this, none is said in passing."""

_WITNESSES = 1.15
"""The summed strength of different words that is enough: one that points and one that helps, or three that help."""

_AGAINST_TITLE = 1.35
"""The same where the title names none of them, so that three that only help are not enough."""


class Wording(NamedTuple):
    """A topic's words."""

    weights: Mapping[str, float]
    title: frozenset[str]
    request: frozenset[str]
    """Those of the first turn."""
    said: frozenset[str]
    """Those of the title and of people's own words."""


class Choice(NamedTuple):
    room: str
    """`area/room`; `area/` if only the area is sure; empty if neither is."""
    score: float
    """Of the likeliest room, sure or not."""


def choose_rooms(wording: Wording) -> tuple[Choice, Choice]:
    """Among all rooms, and among those for work."""
    scores = _own_scores(wording)
    work = {key: score for key, score in scores.items() if key.startswith(WORK_AREAS)}
    return _choose(scores, wording), _choose(work, wording)


def _own_scores(wording: Wording) -> dict[str, float]:
    known = lexicon().rooms
    scores: dict[str, float] = defaultdict(float)
    for entry in sorted(wording.weights.keys() & known.keys()):
        for key, strength in known[entry]:
            titled = strength == 1 and entry in wording.title
            scores[key] += strength * wording.weights[entry] ** 0.6 * (_TITLE_ROOM if titled else 1)
    return scores


def _choose(own: Mapping[str, float], wording: Wording) -> Choice:
    if not own:
        return Choice("", 0)
    areas: dict[str, float] = defaultdict(float)
    for key, score in own.items():
        areas[_area(key)] += score
    scores = {key: score + min(score, _SAME_AREA * (areas[_area(key)] - score)) for key, score in own.items()}
    best = _best(scores)
    titled = {key for word in wording.title for key, strength in lexicon().rooms.get(word, ()) if strength == 1}
    if _area(best) not in map(_area, titled):
        best = (
            _best({key: score for key, score in scores.items() if key in titled and score >= _TITLED * scores[best]})
            or best
        )
    area, score = _area(best), round(scores[best], 2)
    if relative := _relative_who_is_ill(best, scores, wording):
        return Choice(relative, score)
    if best in titled:
        return Choice(best, score)
    if wording.title and not _outweighs_title(area, areas, wording):
        return Choice("", score)
    rivals = (key for key in scores if _area(key) != area and not (area in WORK_AREAS and _area(key) in WORK_AREAS))
    if not _is_attested(area, wording) or any(scores[key] >= _RIVAL * scores[best] for key in rivals):
        return Choice("", score)
    return Choice(best if own[best] >= _LEAST_SHARE * areas[area] else area, score)


def _outweighs_title(area: str, areas: Mapping[str, float], wording: Wording) -> bool:
    """A title sums its chat up. An area that it does not so much as hint at needs most of the other words."""
    hinted = any(key.startswith(area) for word in wording.title for key, _ in lexicon().rooms.get(word, ()))
    return hinted or areas[area] >= max(_UNTITLED_SCORE, _UNTITLED_SHARE * sum(areas.values()))


def _is_attested(area: str, wording: Wording) -> bool:
    """The area is named by a short request, or by several words, of which people used at least one."""
    known = lexicon().rooms
    strengths = {
        entry: strength
        for entry in wording.weights.keys() & known.keys()
        if (strength := max((strength for key, strength in known[entry] if key.startswith(area)), default=0))
    }
    for part in [part for entry in strengths if "_" in entry for part in entry.split("_")]:
        strengths.pop(lexicon().forms.get(part, ""), None)  # "my daughter" is one witness
    if len(strengths) > 1 and not wording.title.isdisjoint(strengths):
        return True
    in_passing = len(wording.request) > _SHORT_REQUEST or (area == _FAMILY and bool(wording.title))
    if not in_passing and any(strengths.get(word) == 1 for word in wording.request):
        return True
    needed = _AGAINST_TITLE if wording.title else _WITNESSES
    return sum(strengths.values()) >= needed and not wording.said.isdisjoint(strengths)


def _relative_who_is_ill(room: str, scores: Mapping[str, float], wording: Wording) -> str:
    """A relative's health is a family matter, not the user's own health."""
    relative = _best({key: score for key, score in scores.items() if key.startswith(_FAMILY)})
    if not room.startswith("health/") or not relative or scores[relative] < _RELATIVE * scores[room]:
        return ""
    named = (key for word in wording.title | wording.request for key, _ in lexicon().rooms.get(word, ()))
    return relative if relative in named else ""


def _best(scores: Mapping[str, float]) -> str:
    return min(scores, key=lambda key: (-scores[key], key), default="")


def _area(key: str) -> str:
    return key[: key.index("/") + 1]
