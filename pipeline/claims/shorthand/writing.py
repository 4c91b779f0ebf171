"""Writing clauses as one statement, in fewer tokens and with the same meaning."""

from collections.abc import Iterator, Sequence

from palace.formats.aaak import STATEMENT_TOKENS, clean
from palace.formats.tokens import count_tokens, fit_tokens
from palace.formats.words import stop_words
from palace.pipeline.claims.dates import find_dates
from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.shorthand.clauses import Clause, main_clause
from palace.pipeline.claims.shorthand.phrasing import Phrasing

ROOM = STATEMENT_TOKENS - 8
"""Tokens for a statement, beside its line's tag and the date that a merge may add."""

RUNS_ON = "…"
_MOST_PIECES = 12
_BESIDE = 24
_CAPITAL_ANYWAY = ("I", "I'm", "I've", "I'll", "I'd", "Will", "May")


def fits(text: str) -> bool:
    return len(text.encode("utf-8", "replace")) <= ROOM or count_tokens(text) <= ROOM


def pieces(text: str) -> Iterator[str]:
    """`text` as one statement, or if it is too long as several, each marked as running on."""
    text = clean(text)
    for _ in range(_MOST_PIECES):
        piece = fit_tokens(text[: 40 * ROOM], ROOM)
        yield piece
        if piece == text:
            return
        text = RUNS_ON + text[len(piece) - 1 :].lstrip()


def shorten(text: str, phrasing: Phrasing) -> str:
    """`text` without its articles and filler."""
    first, _, rest = text.partition(" ")
    plain = first[1:] == first[1:].lower() and first not in _CAPITAL_ANYWAY and not rest[:1].isupper()
    if plain and (first.lower() in stop_words() or phrasing.ordinary.fullmatch(first)):
        text = text[0].lower() + text[1:]
    return phrasing.shorten.everywhere(text).rstrip(",")


def write_statement(parts: Sequence[Clause], phrasing: Phrasing, about: str = "") -> str:
    """The speaker goes unnamed until another subject comes up, since the statement's line says who speaks."""
    text, speaker_only = "", True
    for clause in parts:
        short, joint = clause.text, _joint(clause, phrasing) if text else ""
        if speaker_only and not (clause.tail and text):
            short = _without_speaker(clause, phrasing)
            speaker_only = short != clause.text
            if joint.startswith(" "):
                short = clause.text
        if speaker_only and not phrasing.others.search(clause.folded):
            short = phrasing.own.everywhere(short)
        elif not text and clause.kind != "mention":
            short = phrasing.own.at_start(f" {short}").lstrip()
        text += joint + shorten(short, phrasing)
    return clean(phrasing.written["about"].format(topic=shorten(about, phrasing), text=text) if about else text)


def _without_speaker(clause: Clause, phrasing: Phrasing) -> str:
    main = main_clause(clause.folded, phrasing)
    if main and (phrasing.subject.search(clause.folded, 0, main) or not clause.folded[:main].endswith(", ")):
        return clause.text
    return clause.text[:main] + phrasing.self.at_start(clause.text[main:])


def _joint(clause: Clause, phrasing: Phrasing) -> str:
    word = clause.joint.strip(" ,，'").removeprefix("especially ")
    if word in phrasing.written["joints"]:
        return str(phrasing.written["joints"][word])
    if clause.tail and phrasing.written["space"]:
        return " " if clause.joint == " " else ", "
    return str(phrasing.written["pause"])


def with_dates(text: str, phrasing: Phrasing, said: float | None) -> str:
    """Each relative date followed by the date that it meant: "yesterday (May 7)"."""
    dates = find_dates(text, said)
    if len(dates) == 2 and dates[0].relative and not dates[1].relative and dates[1].start - dates[0].end < _BESIDE:
        return text  # the speaker gave the date too
    for when in reversed(dates):
        if when.relative and not phrasing.undated.match(fold(text), when.start):
            date = when.written()
            if when.precision == "week":
                date = phrasing.written["week"].format(date=when._replace(precision="day").written())
            text = f"{text[: when.end]}{phrasing.written['space']}({date}){text[when.end :]}"
    return text
