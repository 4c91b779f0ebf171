"""Writing clauses as one statement, in fewer tokens and with the same meaning."""

from collections.abc import Sequence

from palace.formats.aaak import clean
from palace.formats.words import stop_words
from palace.pipeline.claims.clauses import Clause
from palace.pipeline.claims.dates import find_dates
from palace.pipeline.claims.phrasing import Phrasing

_ALSO_NAMES = ("will", "may", "us", "it")


def shorten(text: str, phrasing: Phrasing) -> str:
    """`text` without its articles and filler."""
    first, _, rest = text.partition(" ")
    if (
        first.istitle()
        and first.lower() in stop_words()
        and first.lower() not in ("will", "may")
        and not first.startswith("I'")
        and first != "I"
        and not rest[:1].isupper()
    ):
        text = text[0].lower() + text[1:]
    return phrasing.shorten.everywhere(text)


def write_statement(parts: Sequence[Clause], phrasing: Phrasing, said: float | None) -> str:
    """The speaker goes unnamed until another subject has come up, since the statement's line says who speaks."""
    text, speaker_only = "", True
    for clause in parts:
        short = clause.text
        if speaker_only:
            short = phrasing.self.at_start(short)
            speaker_only = short != clause.text or (clause.tail and bool(text))
        if clause.kind != "mention" and (speaker_only or (not text and phrasing.signs["own"].match(clause.folded))):
            short = phrasing.own.everywhere(short)
        text += (_joint(clause, phrasing) if text else "") + shorten(short, phrasing)
    if parts[0].about and (phrasing.pronoun.search(parts[0].folded) or phrasing.pointer.match(parts[0].folded)):
        text = phrasing.written["about"].format(topic=shorten(parts[0].about, phrasing), text=text)
    dated = any(phrasing.signs["time"].search(clause.folded) for clause in parts)
    return clean(with_dates(text, phrasing, said) if dated else text)


def _joint(clause: Clause, phrasing: Phrasing) -> str:
    word = clause.joint.strip(" ,'").removeprefix("especially ")
    if word in phrasing.written["joints"]:
        return str(phrasing.written["joints"][word])
    if clause.tail and phrasing.written["space"]:
        return " " if clause.joint == " " else ", "
    return str(phrasing.written["pause"])


def with_dates(text: str, phrasing: Phrasing, said: float | None) -> str:
    """Relative dates resolved. A span of time, such as "two weeks ago", stays beside its date."""
    for when in reversed(find_dates(text, said)):
        if when.relative:
            words, date = text[when.start : when.end], when.written()
            if phrasing.signs["number"].search(words):
                date = phrasing.written["dated"].format(said=words, date=date)
            text = text[: when.start] + date + text[when.end :]
    return text
