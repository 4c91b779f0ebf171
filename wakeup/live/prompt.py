"""Recall for a prompt: at most three dated lines, when it names something known or refers back. Else silence."""

import sqlite3
from collections.abc import Collection, Iterator
from math import log

from palace.formats.live.phrases import mentions
from palace.formats.live.sizes import clip, rough_tokens
from palace.formats.live.wrapper import line_key
from palace.formats.repeats import content_of, repeats, stem, stems, stems_of
from palace.formats.store.core import Store
from palace.formats.store.corrections import corrections, is_muted
from palace.formats.store.usage import faded, record_use
from palace.formats.terms import match_any
from palace.formats.times import iso_day
from palace.wakeup.live.statements import ADVICE, Said, Statements
from palace.wakeup.live.subjects import Name, Subjects, subjects_of

MOST_LINES = 3
_LINE_TOKENS = 60
_NAME_DRAWERS = 20
_LEAST_WORDS, _MOST_WORDS = 2, 12
_WORD_DRAWERS = 300
"""A word found in more drawers than this says little, and only its latest drawers are read."""

_RARE_DRAWERS = 10
_BEST_DRAWERS = 8
_SURE_SHARE = 0.5
"""How much of a prompt's weight of words a drawer or a line must hold. Half of it will do for a standing fact."""

_CLOSE = 1
"""How far below the best a line may score, unless it is a standing fact."""

Scored = tuple[float, Said]


def recall_for_prompt(
    store: Store, chat: str, project: str, wing: str | None, prompt: str, seen: Collection[str]
) -> tuple[list[str], list[str]]:
    """The lines for `chat`, a conversation's id, and the keys that it must add to `seen`."""
    subjects = subjects_of(store.db, prompt)
    if not subjects.names and not subjects.refers_back:
        return [], []
    statements = Statements(store.db, chat, store.now())
    scored = [pair for name in subjects.names for pair in _about(store.db, statements, name, subjects, wing, seen)]
    scored += _in_rooms(statements, subjects, wing)
    if subjects.refers_back and subjects.words:
        scored += _asked_for(store.db, statements, subjects)
    elif subjects.refers_back and not subjects.names:
        scored += _last_chat(store.db, statements, chat, project)
    scored = [pair for pair in scored if not (subjects.asks_choice and pair[1].tag == ADVICE)]
    ranked = sorted(scored, key=lambda pair: (-pair[0] - (pair[1].wing == wing), -(pair[1].time or 0), pair[1].text))
    close = [said for score, said in ranked if said.standing or score >= ranked[0][0] - _CLOSE]
    chosen = _choose(store, close, seen, asked=subjects.refers_back)
    lines = [_line(said) for said in chosen]
    record_use(store, [s.drawer for s in chosen if s.drawer], "shown", chat=chat, tokens=rough_tokens("\n".join(lines)))
    names = [_name_key(name) for name in subjects.names if any(mentions(said.text, name.spellings) for said in chosen)]
    return lines, [line_key(said.text) for said in chosen] + names


def _line(said: Said) -> str:
    text = f"{said.text} ({said.reason})" if said.reason not in said.text else said.text
    return f"{iso_day(said.time)}: {clip(text, _LINE_TOKENS)} [{said.drawer or 'entered'}]"


def _about(
    db: sqlite3.Connection, statements: Statements, name: Name, asked: Subjects, wing: str | None, seen: Collection[str]
) -> Iterator[Scored]:
    """A name alone is enough the first time. After that, a line must share another word with the prompt.

    So must a line about a mere topic, unless it is a fact of this project: such words come up everywhere. Of the
    lines that only mention the name in passing, the latest is given, and only for want of a standing fact.
    """
    drawers = _latest_drawers(db, f"said : ({match_any(name.spellings)})", _NAME_DRAWERS)
    others = stems(asked.words) - stems_of(" ".join(name.spellings))
    passing, known = [], False
    for said in (*statements.entered(), *statements.about(name.text), *statements.in_drawers(drawers, name.spellings)):
        if mentions(said.text, name.spellings) and _tells_of(said, name):
            shared = len(others & stems_of(said.text))
            here = not said.drawer or wing in (None, said.wing)
            enough = name.kind in ("person", "project") or (here and (said.standing or said.wing == wing))
            known |= said.standing
            if shared >= (1 if enough or asked.refers_back else 2) or (enough and _name_key(name) not in seen):
                scored = 2 * shared + said.standing + said.weight + (name.kind == "person"), said
                if shared or said.standing:
                    yield scored
                else:
                    passing.append(scored)
    if passing and not known:
        yield max(passing, key=lambda pair: (pair[1].time or 0, pair[0], pair[1].text))


def _tells_of(said: Said, name: Name) -> bool:
    """A fragment does not, and nor does a job title that happens to hold a room's name."""
    if said.standing:
        return not (said.tag == "ME" and name.kind == "room")
    return len(stems_of(said.text) - stems_of(" ".join(name.spellings))) >= _LEAST_WORDS


def _in_rooms(statements: Statements, asked: Subjects, wing: str | None) -> Iterator[Scored]:
    """The standing choices of a room that is named: one of this project, or one that is all the prompt asks about."""
    for home, room in asked.rooms:
        if home == wing or (asked.refers_back and stems(asked.words) <= stems_of(room)):
            yield from ((2 + said.weight, said) for said in statements.in_room(home, room))


def _asked_for(db: sqlite3.Connection, statements: Statements, asked: Subjects) -> list[Scored]:
    """A person with no other word is met by `_about`. A wing's own chats need not name it."""
    rest = {word for word in asked.words if not any(stem(word) in stems_of(" ".join(n.spellings)) for n in asked.names)}
    if not rest and all(name.kind == "person" for name in asked.names):
        return []
    wings = {name.text.casefold() for name in asked.names if name.kind in ("wing", "project")}
    inside = [pair for pair in _referred_to(db, statements, rest) if pair[1].wing.casefold() in wings] if wings else []
    return inside or _referred_to(db, statements, asked.words)


def _referred_to(db: sqlite3.Connection, statements: Statements, words: set[str]) -> list[Scored]:
    """What was said in the drawers that hold most of the prompt's rarer words; or at least which chat that was."""
    weights: dict[str, float] = {}
    held: dict[int, float] = {}
    for word in sorted(words, key=lambda word: (-len(word), word))[:_MOST_WORDS]:
        drawers = _latest_drawers(db, match_any([word]), _WORD_DRAWERS)
        if drawers or word.isascii():  # a pair of characters may straddle two words
            weight = weights[stem(word)] = log(2 + _WORD_DRAWERS / max(len(drawers), _RARE_DRAWERS))
            held |= {n: held.get(n, 0) + weight for n in drawers}
    total = sum(weights.values())
    if not total:
        return []
    if every := " AND ".join(match_any([word]) for word in sorted(words) if stem(word) in weights):
        held |= dict.fromkeys(_latest_drawers(db, f"said : ({every})", _BEST_DRAWERS), total)  # however old
    best = sorted((n for n in held if held[n] >= total * _SURE_SHARE), key=lambda n: (-held[n], -n))[:_BEST_DRAWERS]

    def share(said: Said) -> float:
        return sum(weights.get(word, 0) for word in stems_of(said.text)) / total

    found = [
        (4 * part + said.standing + said.weight + 2 * held[n] / total, said)
        for n in best
        for said in statements.in_drawers([n])
        if (part := share(said)) > (_SURE_SHARE / 2 if said.standing else _SURE_SHARE)
    ]
    return found or [(0.0, said) for n in best for said in statements.summary(n) if share(said) > _SURE_SHARE][:1]


def _last_chat(db: sqlite3.Connection, statements: Statements, chat: str, project: str) -> Iterator[Scored]:
    """For "where did we leave off": the summary and the weightiest statements of this project's last chat."""
    rows = db.execute(
        "SELECT n FROM drawers WHERE conversation = (SELECT n FROM conversations WHERE project != '' AND project = ?"
        " AND kind = 'chat' AND id != ? ORDER BY updated DESC) ORDER BY position DESC LIMIT ?",
        (project, chat, _BEST_DRAWERS),
    )
    if drawers := [n for (n,) in rows]:
        yield from ((1.5, said) for said in statements.summary(drawers[0]))
        yield from ((said.standing + said.weight, said) for said in statements.in_drawers(drawers))


def _choose(store: Store, ranked: list[Said], seen: Collection[str], *, asked: bool) -> list[Said]:
    """Faded memory is not pushed, unless the prompt asks for the past. Nothing is said twice, even in other words."""
    mutes = [mute.text for mute in corrections(store.db, "mute")]
    gone = set() if asked else faded(store, {said.drawer for said in ranked if not said.standing})
    chosen: list[Said] = []
    told = [content_of(said.text) for said in ranked if line_key(said.text) in seen]
    for said in ranked:
        if len(chosen) < MOST_LINES and (said.standing or said.drawer not in gone) and not is_muted(said.text, mutes):
            words = content_of(said.text)
            if not any(repeats(words, old) or repeats(old, words) for old in told):
                chosen.append(said)
                told.append(words)
    return chosen


def _latest_drawers(db: sqlite3.Connection, match: str, limit: int) -> list[int]:
    """Ranking would score every match; this reads no more of the index than it returns."""
    return [n for (n,) in db.execute("SELECT rowid FROM drawer_words(?) ORDER BY rowid DESC LIMIT ?", (match, limit))]


def _name_key(name: Name) -> str:
    return line_key(f"name {name.text}")
