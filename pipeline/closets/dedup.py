"""Merging drafts that are about the same thing, so that a statement made twice stands once."""

import sqlite3
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from palace.formats import aaak
from palace.formats.repeats import WHOLLY, Content, content_of, repeats
from palace.formats.store.sql import LISTED, listed
from palace.formats.text import language_of
from palace.formats.times import local_time
from palace.pipeline.closets.drafts import Draft, DraftLine
from palace.pipeline.closets.neighbours import OPENING, opening_alike, sharing_keywords
from palace.pipeline.extract.dates import When
from palace.pipeline.extract.wording import form

OVERLAP = 0.6
_FULL_CHARACTERS = 1500
"""A closet this long takes in only what it already says."""

_WORDS = pl.List(pl.String)


class GroupMember(NamedTuple):
    draft: Draft
    reason: str = ""
    overlap: float = 1


@dataclass(slots=True, eq=False)
class Group:
    """The drafts of one closet, oldest first."""

    parts: list[GroupMember]
    keywords: set[str]


def merge(drafts: Sequence[Draft]) -> list[Group]:
    """Each draft joins the earlier closet of its wing and hall that it is most like, if it is like enough."""
    earlier: dict[int, dict[int, bool]] = {}
    for a, b, opening in _candidates(_table(drafts), None):
        earlier.setdefault(a, {})[b] = opening
    group_of: list[Group] = []
    groups = []
    for n, draft in enumerate(drafts):
        words = set(draft.keywords)
        fits = [(_fit(draft, words, group_of[b], opening), b) for b, opening in earlier.get(n, {}).items()]
        best = max(((part.overlap, b, part) for part, b in fits if part), default=None)
        if best:
            group = group_of[best[1]]
            group.parts.append(best[2])
            group.keywords |= words
        else:
            groups.append(group := Group([GroupMember(draft)], words))
        group_of.append(group)
    return groups


def alike_closets(db: sqlite3.Connection, drafts: Sequence[Draft], without: Collection[int]) -> set[int]:
    """The saved closets that some draft might merge with."""
    rows = db.execute(
        f"SELECT n, wing || char(31) || hall, keywords, substr(text, 1, {OPENING}) FROM closets"
        f" WHERE wing IN {LISTED} AND n NOT IN {LISTED} ORDER BY time, id",
        (listed({draft.place.wing for draft in drafts}), listed(without)),
    ).fetchall()
    schema = {"n": pl.Int64, "shelf": pl.String, "keywords": pl.String, "opening": pl.String}
    saved = pl.DataFrame(rows, schema, orient="row").with_columns(pl.col("keywords").str.json_decode(_WORDS))
    table = pl.concat([saved.drop("n"), _table(drafts)])
    pairs = _candidates(table, [False] * len(rows) + [True] * len(drafts))
    return {rows[b][0] for a, b, _ in pairs if b < len(rows) <= a}


def _table(drafts: Sequence[Draft]) -> pl.DataFrame:
    columns = {
        "shelf": [f"{draft.place.wing}\x1f{draft.hall}" for draft in drafts],
        "keywords": [" ".join(draft.keywords) for draft in drafts],
        "opening": [draft.text[:OPENING] for draft in drafts],
    }
    words = pl.col("keywords").str.extract_all("[^ ]+")
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String)).with_columns(words)


def _candidates(table: pl.DataFrame, wanted: list[bool] | None) -> Iterator[tuple[int, int, bool]]:
    """A position, an earlier one, and whether they open alike. The index may undercount, so the threshold is low."""
    sizes = table["keywords"].list.len()
    pairs = sharing_keywords(table["shelf"], table["keywords"], wanted)
    likely = pairs.filter(pairs["shared"] >= sizes.gather(pairs["a"]) * OVERLAP * 0.6)
    yield from ((a, b, False) for a, b in likely.select("a", "b").iter_rows())
    yield from ((a, b, True) for a, b in opening_alike(table["shelf"], table["opening"]))


def _fit(draft: Draft, words: set[str], group: Group, opening: bool) -> GroupMember | None:
    """Closets that open alike need only share that much of the smaller one's keywords."""
    shared = len(words & group.keywords)
    overlap = shared / max(1, len(words | group.keywords))
    if overlap < OVERLAP and not (opening and shared >= OVERLAP * min(len(words), len(group.keywords))):
        return None
    texts = {part.draft.text for part in group.parts[-50:]}
    if draft.text not in texts and sum(map(len, texts)) > _FULL_CHARACTERS:
        return None
    return GroupMember(draft, "keywords" if overlap >= OVERLAP else "opening", round(overlap, 2))


def merged_text(group: Group) -> str:
    """Later statements carry their date. One that is said again after something new moves to the end."""
    first = group.parts[0].draft
    if len(group.parts) == 1:
        return first.text
    kept: list[tuple[Content, aaak.Statement]] = []
    for part in group.parts:
        said = [(content_of(entry.statement.text), entry) for entry in part.draft.entries]
        overtaken = bool(kept) and not any(_is_same(content, entry.statement, *kept[-1]) for content, entry in said)
        for content, entry in said:
            twins = [pair for pair in kept if _is_same(content, entry.statement, *pair)]
            if overtaken or not twins:
                kept = [pair for pair in kept if pair not in twins]
                kept.append((content, entry.statement if part.draft is first else _dated(entry, first.time)))
    return aaak.write(statement for _, statement in kept)


def _is_same(content: Content, statement: aaak.Statement, other: Content, its_statement: aaak.Statement) -> bool:
    """Any other speaker, word, number or polarity shows."""
    same_one = (statement.tag, statement.text[:2].casefold() == "we") == (
        its_statement.tag,
        its_statement.text[:2].casefold() == "we",
    )
    return same_one and repeats(content, other, WHOLLY) and repeats(other, content, WHOLLY)


def _dated(entry: DraftLine, since: float | None) -> aaak.Statement:
    statement = entry.statement
    said, opened = (None if time is None else local_time(time) for time in (entry.time, since))
    if said is None or (opened and said.date() == opened.date()):
        return statement
    language = language_of(statement.text)
    date = When(0, 0, said.date(), "day", False, language).written(year=not opened or said.year != opened.year)
    return statement._replace(text=form("appended", statement.text).format(text=statement.text, date=date))
