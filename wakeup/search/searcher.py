"""Answering a query."""

import logging
import time
from dataclasses import replace
from datetime import date
from math import inf
from typing import TYPE_CHECKING, NamedTuple, TypedDict, Unpack

from palace.formats.errors import PalaceError
from palace.formats.settings import NO_MODEL
from palace.formats.store.core import Store
from palace.formats.store.facts import Held, Names, load_facts
from palace.formats.store.usage import record_use
from palace.formats.times import parse_moment
from palace.wakeup.search.answers import Answer, consult_facts
from palace.wakeup.search.hits import Hit, make_hits
from palace.wakeup.search.model.files import ModelError, obtain_model
from palace.wakeup.search.question import Question, read_question
from palace.wakeup.search.ranking import Leads, Reach, rank
from palace.wakeup.search.replacements import Changes, KnownChange, load_suspicions, stated_changes
from palace.wakeup.search.scope import Scope
from palace.wakeup.search.spelling import corrected
from palace.wakeup.work.finding import find_events

if TYPE_CHECKING:
    from palace.wakeup.search.neighbours import Neighbours

__all__ = ["Hit", "Result", "Searcher"]

_RETRY_SECONDS = 600
_COUNTED_AS_USED = 10

log = logging.getLogger(__name__)


class Result(NamedTuple):
    hits: list[Hit]
    corrected: str = ""
    """The query as it was searched for, if a misspelt word was corrected."""
    answers: tuple[Answer, ...] = ()
    """The current facts that answer it. One that the user entered needs no hit."""


class Options(TypedDict, total=False):
    wing: str | None
    room: str | None
    hall: str | None
    source: str | None
    speaker: str | None
    since: str | date | None
    until: str | date | None
    as_of: str | date | None
    fast: bool


class Searcher:
    """Keeps the model and the vector index open between queries."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._neighbours: Neighbours | None = None
        self._failed_at = -inf
        self._known: tuple[str, list[Held], list[KnownChange]] | None = None

    def search(self, query: str, limit: int = 5, **options: Unpack[Options]) -> list[Hit]:
        """The hits of `ask`."""
        return self.ask(query, limit, **options).hits

    def ask(self, query: str, limit: int = 5, **options: Unpack[Options]) -> Result:
        """The best drawers, best first. `as_of` leaves out what was said later, and stands in for today."""
        if limit < 0:
            raise PalaceError(f"The limit must be zero or more, not {limit}")
        as_of, speaker = options.get("as_of"), options.get("speaker") or ""
        now = parse_moment(as_of, end=True) if as_of else self._store.now()
        scope = _scope(options)
        question = read_question(query, now, speaker)
        if not question.terms or not limit:
            return Result([])
        neighbours = None if options.get("fast") else self._load()
        with self._store.snapshot() as db:
            text = corrected(db, question)
            meant = question if text == question.text else read_question(text, now, speaker)
            hits, answers = self._answer(meant, scope, limit, neighbours, now if as_of else None)
        record_use(self._store, (hit.drawer_id for hit in hits[:_COUNTED_AS_USED] if hit.close))
        return Result(hits, "" if meant is question else text, answers)

    def _answer(
        self, question: Question, scope: Scope, limit: int, neighbours: "Neighbours | None", as_of: float | None
    ) -> tuple[list[Hit], tuple[Answer, ...]]:
        db = self._store.db
        reach = self._reach(question, scope)
        if reach.allowed == set():
            return [], ()
        now = inf if as_of is None else as_of
        facts, stated = self._facts()
        today = self._store.now() if as_of is None else as_of
        bearing = consult_facts(question, facts, today, reach.allowed, Names(db).is_owner)
        changes = Changes(stated, now, load_suspicions(db, now) if question.present else [])
        events = find_events(db, question.text)[::-1]
        leads: Leads = {"event": {match.drawer: match.share for match in events}, "fact": bearing.leads}
        meaning = neighbours.meaning if neighbours else None
        if neighbours:
            near = neighbours.leads(
                question.gist, reach, lambda: rank(db, question, reach, {}, changes, limit, meaning)
            )
            leads = {**leads, **near}
        pool = rank(db, question, reach, leads, changes, limit, meaning)
        hits = make_hits(db, pool, limit, changes, {match.drawer: match.event for match in events}, as_of, bearing)
        return hits, bearing.answers

    def _reach(self, question: Question, scope: Scope) -> Reach:
        allowed = scope.drawers(self._store.db)
        if not (period := question.period):
            return Reach(allowed, set())
        timely = replace(scope, since=period.start - period.slack / 3, until=period.end + period.slack)
        drawers = timely.drawers(self._store.db) or set()
        return Reach(allowed, drawers if allowed is None else drawers & allowed)

    def _facts(self) -> tuple[list[Held], list[KnownChange]]:
        revision = self._store.meta("revision")
        if not self._known or self._known[0] != revision:
            facts = load_facts(self._store.db)
            self._known = revision, facts, stated_changes(facts)
        return self._known[1:]

    def _load(self) -> "Neighbours | None":
        """The vector side of search, or None without a model. A failure is told once, and tried again later."""
        name = self._store.settings.search.model
        if self._neighbours or name == NO_MODEL or time.monotonic() - self._failed_at < _RETRY_SECONDS:
            return self._neighbours
        try:
            files = obtain_model(name, self._store.folder)
            from palace.wakeup.search.neighbours import Neighbours  # deferred: `fast` loads no numpy

            self._neighbours = Neighbours(self._store, files)
        except ModelError as error:
            if self._failed_at == -inf:
                log.warning("Searching by keywords alone: %s", error)
            self._failed_at = time.monotonic()
        return self._neighbours


def _scope(options: Options) -> Scope:
    since, ends = options.get("since"), (options.get("until"), options.get("as_of"))
    return Scope(
        wing=options.get("wing"),
        room=options.get("room"),
        hall=options.get("hall"),
        source=options.get("source"),
        speaker=options.get("speaker"),
        since=parse_moment(since) if since else None,
        until=min((parse_moment(end, end=True) for end in ends if end), default=None),
    )
