"""Tools for finding and reading memories. A docstring here is what the model reads."""

import sqlite3

from rapidfuzz import fuzz, utils

from palace.formats.errors import PalaceError
from palace.formats.store.closets import closets_by_number
from palace.formats.store.drawers import Drawer, drawers_by_number
from palace.formats.store.lookup import find_id
from palace.formats.store.usage import record_use
from palace.formats.text import one_line
from palace.formats.tokens import count_tokens, fit_tokens
from palace.mcp.connection import Connection
from palace.mcp.results import BUDGET, allowed, budgeted, day, within
from palace.wakeup import browse, recall
from palace.wakeup.agents import agent_wake_up
from palace.wakeup.search.searcher import Hit
from palace.wakeup.wake import wake_up
from palace.wakeup.work.events import describe_event, events_by_number

_MOST_HITS = 20
_LINKED_CLOSETS = 2
_NEAREST_SHOWN = 3
_TITLE_CHARACTERS = 60
_COMPARED_HITS = 8
_COMPARED_TOKENS = 200
"""Half a drawer, so that the opening of a long text lies within one."""

_LEAST_TOKENS = 4
"""Fewer stand in many texts by chance, and are a duplicate only of a text as short."""

_DUPLICATE, _SIMILAR = 100, 75


class SearchTools:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def wake_up(self, wing: str = "", agent: str = "", budget: int = 0) -> str:
        """Who the user is and what matters now, in about 170 tokens. Call it first if the chat began without it."""
        store, tokens = self._connection.store, allowed(budget) if budget else None
        text = agent_wake_up(store, agent, tokens) if agent else wake_up(store, wing or None, tokens)
        return text.strip() or "Nothing is known yet."

    def search(
        self,
        query: str,
        limit: int = 5,
        wing: str = "",
        room: str = "",
        hall: str = "",
        source: str = "",
        speaker: str = "",
        since: str = "",
        until: str = "",
        as_of: str = "",
    ) -> str:
        """Search all memory, in plain words. Dates are YYYY-MM-DD. hall: facts, events, discoveries, preferences or advice."""  # noqa: E501
        wing, room = browse.narrowed(self._connection.store.db, wing, room)
        result = self._connection.searcher.ask(
            query,
            within(limit, _MOST_HITS),
            wing=wing or None,
            room=room or None,
            hall=hall or None,
            source=source or None,
            speaker=speaker or None,
            since=since or None,
            until=until or None,
            as_of=as_of or None,
        )
        lines = [f"Searched for: {result.corrected}"] if result.corrected else []
        if result.answers:
            lines += [f"Fact: {answer.line()}" for answer in result.answers]
            return budgeted([*lines, *(_hit_text(hit) for hit in result.hits if hit.close)], "")
        if not result.hits:
            lines.append("Nothing was found.")
        elif not result.hits[0].close:
            lines.append("Nothing close was found. The nearest may be unrelated:")
        shown = [hit for place, hit in enumerate(result.hits) if hit.close or place < _NEAREST_SHOWN]
        return budgeted([*lines, *map(_hit_text, shown)], "")

    def recall(self, wing: str = "", room: str = "", budget: int = recall.BUDGET) -> str:
        """The recent memory of a wing or room, within a token budget."""
        if not wing and not room:
            raise PalaceError("Give a wing, a room or both. get_taxonomy lists them")
        return recall.recall(self._connection.store, f"{wing}/{room}", allowed(budget)).text

    def get_drawer(self, id: str) -> str:
        """The full text of a drawer, closet or event, by the id that a result cited."""
        store = self._connection.store
        with store.snapshot() as db:
            key, text = _read(db, id.strip("[] "))
        record_use(store, [key], "opened")
        return fit_tokens(text, BUDGET)

    def check_duplicate(self, content: str) -> str:
        """Whether this text, or nearly this, is already kept."""
        opening = fit_tokens(content, _COMPARED_TOKENS)
        same = "Duplicate" if opening == content else "Same opening"
        hits = self._connection.searcher.search(opening, _COMPARED_HITS, fast=True)
        scored = sorted(((_likeness(opening, hit.text), hit) for hit in hits), key=lambda pair: -pair[0])
        lines = [
            f"{same if score == _DUPLICATE else f'Similar ({int(score)}%)'}: {_hit_text(hit)}"
            for score, hit in scored[:3]
            if score >= _SIMILAR
        ]
        return budgeted(lines, "No duplicate.")


def _likeness(content: str, text: str) -> float:
    """How much of `content` stands in `text`, from 0 to 100, whatever the case and punctuation."""
    content, text = (" ".join(utils.default_process(part).split()) for part in (content, text))
    inside = len(content) <= len(text) and count_tokens(content) >= _LEAST_TOKENS
    return fuzz.partial_ratio(content, text) if inside else fuzz.ratio(content, text)


def _heading(key: str, found: Drawer | Hit) -> str:
    title = f' "{one_line(found.title, _TITLE_CHARACTERS)}"' if found.title else ""
    return f"[{key}] {day(found.date)} {found.wing}/{found.room}, {found.source}{title}"


def _hit_text(hit: Hit) -> str:
    """A replaced value is never given bare."""
    lines = [_heading(hit.drawer_id, hit), " / ".join(filter(None, map(one_line, hit.passage.splitlines())))]
    lines += [f"since replaced: {r.old}→{r.new}, {day(r.date)} [{r.drawer_id or 'entered'}]" for r in hit.replaced]
    lines += [f"work: {hit.event}"] if hit.event else []
    if linked := [f"{closet.link} [{closet.id}]" for closet in hit.closets if closet.link != "own"]:
        lines.append(f"closets: {', '.join(linked[:_LINKED_CLOSETS])}")
    return "\n".join(lines)


def _read(db: sqlite3.Connection, given: str) -> tuple[str, str]:
    """The whole id, and the text."""
    if (n := find_id(db, "drawers", given)) is not None:
        drawer = drawers_by_number(db, [n])[n]
        around = db.execute(
            "SELECT iif(o.position < d.position, 'before: ', 'after: ') || o.id FROM drawers d JOIN drawers o"
            " ON o.conversation = d.conversation AND o.position IN (d.position - 1, d.position + 1)"
            " WHERE d.n = ? ORDER BY o.position",
            (n,),
        )
        return drawer.id, "\n".join([_heading(drawer.id, drawer), drawer.text, *(line for (line,) in around)])
    if (n := find_id(db, "closets", given)) is not None:
        c = closets_by_number(db, [n])[n]
        return c.id, f"[{c.id}] {day(c.date)} {c.wing}/{c.room}, {c.hall}\n{c.text}\ndrawers: {' '.join(c.drawer_ids)}"
    if (n := find_id(db, "events", given)) is not None:
        event = events_by_number(db, [n])[n]
        return event.id, describe_event(event)
    if db.execute("SELECT 1 FROM trash WHERE drawer = ?", (given,)).fetchone():
        raise PalaceError(f"{given} is in the trash. The user can run: palace trash restore {given}")
    raise PalaceError(f"Nothing has the id {given!r}")
