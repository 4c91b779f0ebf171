"""The dossier: an overview, the best sentences in date order, and what the file says at present."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from palace.formats.cues import cue_pattern
from palace.formats.store.core import Store
from palace.formats.store.facts import Names
from palace.formats.store.sql import LISTED, listed
from palace.formats.store.texts import Texts
from palace.formats.text import one_line
from palace.formats.times import iso_day
from palace.formats.tokens import count_tokens
from palace.pipeline.extract.claim import OWN
from palace.pipeline.extract.folding import fold
from palace.pipeline.extract.leads import LEADS
from palace.pipeline.extract.voice import LONG_MESSAGE
from palace.pipeline.extract.wording import with_dates
from palace.pipeline.record.redact import redact
from palace.pipeline.refine.choosing import WRITTEN_DOWN, Lead, Ranking, Subject, load_leads
from palace.pipeline.refine.lines import Anchor, Dossier, DossierLine
from palace.pipeline.refine.present import cited_messages, corrected, earlier_lines, languages

_OVERVIEW, _CORRECTIONS, _EARLIER, _WRITTEN_DOWN = 0.07, 0.1, 0.12, 0.25
"""The largest share of the dossier that each part may take."""

_NUMBER_TOKENS = 4
_TITLE, _OPENING, _LONGEST = 60, 70, 500
"""Characters."""

_SUBJECTS = 30
_TOKENS_PER_SUBJECT = 600
"""For each so many tokens, one more subject is sure of a sentence."""

_NEWS, _MAYBE_NEWS, _MUCH_NEWS = 0.5, 0.01, 2.0
"""The promise of a lead that is news by itself; of one that counts at all; and of many that are news together."""

_MOST_MISSES = 30
_MARKS = {"quoted": "pasted", "fiction": "fiction?", "profile": "instructions", "memory": "saved memory"}
_LINK_PATH = re.compile(r"(?a)https?://([\w.-]+(?:/[\w.-]{1,24}\b){0,2})[\w./?=&%#+~:-]*")
_SHOWN_AS_TEXT = str.maketrans("[]", "()")


class _Said(NamedTuple):
    """A lead, read from its message."""

    lead: Lead
    place: tuple[str, float, str, float, int]
    """For putting it in order: each chat of a day stands together."""
    title: str
    opening: str
    """How its message began, where that may tell whose words these are."""
    line: DossierLine

    @property
    def heading(self) -> str:
        return f"({', '.join(filter(None, (iso_day(self.lead.time), self.title)))}) "

    @property
    def prefixes(self) -> set[tuple[int, str]]:
        """Each is shown once."""
        return {(self.lead.conversation, self.heading), (self.lead.message, self.opening)}


def make_dossier(store: Store, wing: str | None) -> Dossier:
    """It has no lines if nobody has said anything."""
    budget = store.settings.refine.dossier_tokens
    with store.snapshot() as db:
        names, reader = Names(db), _Reader(db)
        speakers = {
            name for (some,) in db.execute("SELECT DISTINCT speakers FROM vocabularies") for name in some.splitlines()
        }
        leads = load_leads(db, wing, set(filter(names.is_owner, speakers)))
        ranking, owner = Ranking(leads), names.owner if names.is_named else ""
        subjects = ranking.subjects()[:_SUBJECTS]
        overview = _within(_OVERVIEW * budget, _overview(db, reader, leads, subjects))
        present = _within(_CORRECTIONS * budget, corrected(store, wing))
        present += _within(_EARLIER * budget, earlier_lines(store, wing))
        room = budget - sum(_cost(line.text) for line in (*overview, *present))
        examples = (subject.example for subject in subjects[: budget // _TOKENS_PER_SUBJECT])
        said = _in_order(_chosen(map(reader.read, chain(examples, ranking.best(cited_messages(db)))), room))
        (newest,) = db.execute("SELECT coalesce(max(n), 0) FROM messages").fetchone()
    return Dossier([*overview, *said, *present] if said else [], wing or "", owner, newest)


def _cost(text: str) -> int:
    return count_tokens(text) + _NUMBER_TOKENS


def _shown(text: str, limit: int = _LONGEST) -> str:
    """On one line, and with nothing that could pass for a line's number."""
    return one_line(_LINK_PATH.sub(r"\1", redact(text).replace("\u00ad", "")), limit).translate(_SHOWN_AS_TEXT)


def _within(room: float, lines: Iterable[DossierLine]) -> list[DossierLine]:
    kept = []
    for line in lines:
        text = _shown(line.text)
        if (room := room - _cost(text)) < 0:
            break
        kept.append(line._replace(text=text))
    return kept


def _chosen(offered: Iterable[_Said], room: int) -> list[_Said]:
    chosen: dict[str, _Said] = {}
    shown: set[tuple[int, str]] = set()
    misses, written = 0, _WRITTEN_DOWN * room
    for said in offered:
        cost = _cost("".join(text for _, text in said.prefixes - shown) + said.line.text)
        is_written = said.lead.voice in WRITTEN_DOWN
        if said.line.text in chosen or (is_written and cost > written):
            continue
        if cost <= room:
            chosen[said.line.text] = said
            shown |= said.prefixes
            room, written = room - cost, written - cost * is_written
        elif (misses := misses + 1) > _MOST_MISSES:
            break
    return list(chosen.values())


def _in_order(chosen: list[_Said]) -> list[DossierLine]:
    """The first line of each chat and day says which they are, and that of a message how it began."""
    lines = []
    shown: set[tuple[int, str]] = set()
    for said in sorted(chosen, key=lambda said: said.place):
        new = {text for _, text in said.prefixes - shown}
        prefix = "".join(text for text in (said.heading, said.opening) if text in new)
        lines.append(said.line._replace(text=prefix + said.line.text))
        shown |= said.prefixes
    return lines


class _Reader:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db, self._texts = db, Texts(db)

    def read(self, lead: Lead) -> _Said:
        key, version, role, order, block, stored, chat, title, project, started = self._db.execute(
            "SELECT m.key, m.version, m.role, m.ord, m.block, m.text, c.id, c.title, c.project, c.started"
            " FROM messages m JOIN conversations c ON c.n = m.conversation WHERE m.n = ?",
            (lead.message,),
        ).fetchone()
        text = self._texts.resolve(lead.message, block, stored)
        anchors = [Anchor(key, version, lead.start, lead.end)]
        words = _shown(with_dates(text[lead.start : lead.end], lead.time)[0])
        steers = cue_pattern("refine", "steering").search(fold(words)) is not None
        mark = _MARKS["quoted"] if steers else _MARKS.get(lead.voice, "" if lead.voice == OWN else lead.voice)
        is_borrowed = lead.voice in ("quoted", "fiction") or (len(text) > LONG_MESSAGE and lead.voice == OWN)
        opening = ""
        if is_borrowed and lead.start and self._stands_whole(key):
            anchors.append(Anchor(key, version, 0, min(lead.start, _OPENING)))
            opening = f'<message opens "{_shown(text[: min(lead.start, _OPENING)])}…"> '
        speaker = f"{_shown(lead.speaker, _TITLE)}: " if lead.speaker else "owner: " * (role == "person")
        shown = f"{f'<{mark}> ' if mark else ''}{speaker}{words}"
        title = _shown(self._title(chat, title, project), _TITLE)
        owners = not (lead.speaker or steers) and lead.voice in (OWN, "note", *WRITTEN_DOWN)
        line = DossierLine(shown, f"{speaker}{words}\n{title}", lead.time, owners, tuple(anchors))
        return _Said(
            lead, (iso_day(lead.time) if lead.time else "", started or 0, chat, order, lead.start), title, opening, line
        )

    def _stands_whole(self, key: str) -> bool:
        return not self._db.execute("SELECT 1 FROM trash WHERE message = ?", (key,)).fetchone()

    def _title(self, chat: str, title: str, project: str) -> str:
        """A title may retell any part of its chat, so it is left out while a part is in the trash."""
        query = (
            "SELECT 1 FROM trash t JOIN messages m ON m.key = t.message"
            " JOIN conversations c ON c.n = m.conversation WHERE c.id = ?"
        )
        title = "" if self._db.execute(query, (chat,)).fetchone() else title
        return ": ".join(filter(None, (re.split(r"[/\\]", project.rstrip("/\\"))[-1], title)))


def _overview(
    db: sqlite3.Connection, reader: _Reader, leads: list[Lead], subjects: list[Subject]
) -> Iterator[DossierLine]:
    """What no one sentence shows."""
    own = next((lead for lead in leads if not lead.speaker and lead.voice == OWN), None)
    if own and (written := languages(db)):
        text = f"(overview) The owner writes in {written}"
        yield DossierLine(text, text, own.time, True, reader.read(own).line.anchors[:1])
    if subjects:
        words = ", ".join(f"{subject.word} {subject.chats}" for subject in subjects)
        yield DossierLine(
            f"(overview) The owner's recurring words, by chats: {words}", " ".join(s.word for s in subjects)
        )


def has_news(db: sqlite3.Connection, since: int) -> bool:
    """Whether the messages after number `since` hold one thing that is likely to last, or many that may."""
    best, total = db.execute(
        f"SELECT max(core), total(core) FROM claims WHERE message > ? AND core >= ?"
        f" AND (tag IN {LISTED} OR voice IN {LISTED})",
        (since, _MAYBE_NEWS, listed(LEADS), listed(WRITTEN_DOWN)),
    ).fetchone()
    return bool(best) and (best >= _NEWS or total >= _MUCH_NEWS or not since)
