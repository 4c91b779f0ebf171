"""Finding closets that may be alike, through an inverted index. The work grows with their number, never its square."""

from collections.abc import Sequence

import polars as pl
from rapidfuzz import fuzz
from rapidfuzz.process import cpdist

OPENING = 50
"""The characters of a closet's opening."""

RARE = 400
"""The `rarity` of one keyword that six closets hold, or of two that twenty-five do."""

_NEAR_EQUAL = 90
_WINDOW = 6
"""Under each keyword, a closet meets only this many of those before it."""

_ROWS_AT_ONCE = 20_000


def sharing_keywords(shelves: pl.Series, keywords: pl.Series, wanted: Sequence[bool] | None = None) -> pl.DataFrame:
    """Pairs of positions on one shelf: `a`, and an earlier `b`, with their `shared` keywords' count and `rarity`.

    `wanted` marks the positions that may be `a`.
    """
    index = (
        pl.DataFrame({"shelf": shelves, "word": keywords})
        .with_row_index("a")
        .with_columns(wanted=True if wanted is None else pl.Series(wanted, dtype=pl.Boolean))
        .explode("word")
        .select("a", "wanted", key=pl.struct("shelf", "word").hash())
        .filter(pl.col("wanted").any().over("key"))
        .with_columns(count=pl.len().over("key"))
        .filter(pl.col("count") > 1)
        .sort("key", "a")
        .with_row_index("place")
        .with_columns(rarity=(1000 / pl.col("count").sqrt()).cast(pl.Int32))
    )
    keys, positions = index["key"], index["a"]
    found = []
    for first in range(0, max(1, len(shelves)), _ROWS_AT_ONCE):
        rows = index.filter("wanted", pl.col("a").is_between(first, first + _ROWS_AT_ONCE - 1))
        met = []
        for step in range(1, _WINDOW + 1):
            near = rows.filter(pl.col("place") >= step)
            places = near["place"] - step
            met.append(
                near.with_columns(b=positions.gather(places))
                .filter(keys.gather(places) == near["key"])
                .select("a", "b", "rarity")
            )
        found.append(
            pl.concat(met)
            .group_by("a", "b")
            .agg(pl.col("rarity").sum(), shared=pl.len())
            .filter((pl.col("shared") > 1) | (pl.col("rarity") >= RARE))
        )
    return pl.concat(found)


def opening_alike(shelves: pl.Series, openings: pl.Series) -> list[tuple[int, int]]:
    """Pairs of positions on one shelf, the later first, whose openings are neighbours when sorted, and nearly equal."""
    ordered = pl.DataFrame({"shelf": shelves, "opening": openings}).with_row_index("a").sort("shelf", "opening", "a")
    pairs = ordered.with_columns(b=pl.col("a").shift(), other=pl.col("opening").shift()).filter(
        pl.col("shelf") == pl.col("shelf").shift()
    )
    if pairs.is_empty():
        return []
    scores = cpdist(pairs["opening"].to_list(), pairs["other"].to_list(), scorer=fuzz.ratio, score_cutoff=_NEAR_EQUAL)
    return [(max(a, b), min(a, b)) for a, b in pairs.filter(pl.Series(scores > 0)).select("a", "b").iter_rows()]
