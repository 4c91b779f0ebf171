"""What a selection would take, in terms that the user can check before it goes."""

import sqlite3
from collections import Counter
from dataclasses import dataclass, field

from palace.formats.store.core import Store
from palace.formats.store.drawers import drawers_by_number
from palace.formats.store.sql import LISTED, listed
from palace.formats.text import one_line
from palace.formats.times import iso_day
from palace.pipeline.record.erasing import SET_ASIDE
from palace.pipeline.record.phrases import Phrase, is_inside_word
from palace.pipeline.upkeep.forget import matches
from palace.pipeline.upkeep.forget.entries import count_entries
from palace.pipeline.upkeep.forget.selection import Selection

MOST_EXAMPLES = 10
_CONTEXT = 35
_LINE = 90


@dataclass(slots=True, kw_only=True)
class Removal:
    conversations: int = 0
    """Removed whole."""
    drawers: int = 0
    messages: int = 0
    """Removed, or cut."""
    matches: int = 0
    """Of the text."""
    inside_words: int = 0
    """Those matches that are part of a longer word."""
    entries: int = 0
    """Pins, entered facts, filing and the like."""
    sources: list[str] = field(default_factory=list)
    """Paths that `mine` no longer reads unasked."""
    files: list[str] = field(default_factory=list)
    """The user's own files that are edited, and copies of the database that are deleted."""
    examples: list[str] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.conversations or self.messages or self.matches or self.entries or self.sources)


def describe(store: Store, chosen: Selection) -> Removal:
    db = store.db
    query = (
        f"SELECT count(DISTINCT key) FROM messages WHERE conversation IN {LISTED} OR key IN {LISTED} OR n IN {LISTED}"
    )
    values = (listed(chosen.conversations), listed(chosen.messages), listed(chosen.cuts))
    removal = Removal(
        conversations=len(chosen.conversations),
        drawers=len(chosen.drawers),
        messages=db.execute(query, values).fetchone()[0],
        entries=count_entries(db, chosen),
        sources=sorted(chosen.sources),
        examples=_examples(db, chosen),
    )
    if chosen.phrase:
        _count_matches(store, chosen.phrase, removal)
    removal.files += sorted(map(str, (store.folder / SET_ASIDE).glob("*")))
    del removal.examples[MOST_EXAMPLES:]
    return removal


def _examples(db: sqlite3.Connection, chosen: Selection) -> list[str]:
    whole = listed(chosen.conversations)
    query = f"SELECT id, started, title FROM conversations WHERE n IN {LISTED} ORDER BY started DESC, id LIMIT ?"
    lines = [
        f"{iso_day(t)}  {key}  {one_line(title, _LINE)}" for key, t, title in db.execute(query, (whole, MOST_EXAMPLES))
    ]
    query = f"SELECT n, time FROM drawers WHERE id IN {LISTED} AND conversation NOT IN {LISTED} ORDER BY time LIMIT ?"
    times = dict(db.execute(query, (listed(chosen.drawers), whole, MOST_EXAMPLES)))
    drawers = drawers_by_number(db, list(times))
    return lines + [
        f"{iso_day(times[n])}  {drawer.id}  {one_line(drawer.text, _LINE)}" for n, drawer in drawers.items()
    ]


def _count_matches(store: Store, phrase: Phrase, removal: Removal) -> None:
    db = store.db
    found = [(text, spans) for _, text, spans in matches.in_messages(db, phrase)]
    labels = Counter(value for *_, value in matches.in_labels(db, phrase))
    labels.update(key for _, key in matches.in_ids(db, phrase))
    for text, spans, times in [*((*one, 1) for one in found), *((v, phrase.spans(v), n) for v, n in labels.items())]:
        removal.matches += len(spans) * times
        removal.inside_words += sum(is_inside_word(text, *span) for span in spans) * times
        start, end = spans[0]
        if len(removal.examples) < MOST_EXAMPLES:
            before, after = "…" * (start > _CONTEXT), "…" * (end + _CONTEXT < len(text))
            removal.examples.append(before + one_line(text[max(0, start - _CONTEXT) : end + _CONTEXT]) + after)
    removal.files += [str(path) for path, _ in matches.in_files(store.folder, phrase)]
    removal.matches += len(removal.files)
