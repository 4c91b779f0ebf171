"""What palace.toml says about filing: its rules, and the projects and people that it lists."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from palace.formats.places import tidy_path
from palace.formats.settings import Rule, Settings
from palace.formats.store.drawers import drawers_by_number
from palace.formats.store.texts import Texts
from palace.formats.words import simplified
from palace.pipeline.places.projects import LISTED_PERSON, LISTED_PROJECT
from palace.pipeline.split.lexicon import slug


class _Subject(NamedTuple):
    """A topic as rules see it, folded."""

    title: str
    source: str
    group: str
    text: str


def read_settings(
    db: sqlite3.Connection, settings: Settings, conversations: list[int]
) -> Iterator[tuple[str, str, int, int]]:
    """`listed`, `ruled`, `conversation` and `topic` for each row of `topics` of these conversations."""
    needs_text = bool(settings.projects or settings.people or any(rule.words for rule in settings.rules))
    texts = Texts(db)
    for n in conversations:
        title, source, group = db.execute("SELECT title, source, grp FROM conversations WHERE n = ?", (n,)).fetchone()
        numbers: dict[int, list[int]] = defaultdict(list)
        for topic, drawer in db.execute("SELECT topic, n FROM drawers WHERE conversation = ? ORDER BY position", (n,)):
            numbers[topic].append(drawer)
        for index, (topic, drawers) in enumerate(numbers.items()):
            parts = [d.text for d in drawers_by_number(db, drawers, texts).values()] if needs_text else []
            heading = "" if index else title
            subject = _Subject(*map(_folded, (title, source, group.lstrip("#"), "\n".join([heading, *parts]))))
            yield _listed(settings, _folded(heading), subject.text), _ruled(settings, subject), n, topic


def _listed(settings: Settings, title: str, text: str) -> str:
    """A project need only be named. A topic is about a person who is in its title, or is named again."""
    projects = [(LISTED_PROJECT, name) for name in settings.projects if _count(name, text)]
    people = [(LISTED_PERSON, name) for name in settings.people if _count(name, title) or _spoken_of(name, text) > 1]
    return " ".join(f"{kind}:{key}" for kind, name in projects + people if (key := slug(simplified(name))))


def _spoken_of(name: str, text: str) -> int:
    return _count(name, text) - text.count(f"\n{_folded(name)}: ")  # less the speaker's labels


def _ruled(settings: Settings, subject: _Subject) -> str:
    """The first rule that matches and has a wing gives the wing; likewise the room, unless it is another wing's."""
    matching = [rule for rule in settings.rules if _matches(rule, subject)]
    wing = next((rule.wing for rule in matching if rule.wing), "")
    room = next((rule.room for rule in matching if rule.room and rule.wing in ("", wing)), "")
    wing, _, inner = tidy_path(wing).partition("/")
    return f"{wing}/{tidy_path(f'{inner}/{room}')}" if matching else ""


def _matches(rule: Rule, subject: _Subject) -> bool:
    return (
        _folded(rule.title) in subject.title
        and _folded(rule.source) in ("", subject.source)
        and _folded(rule.group.lstrip("#")) in ("", subject.group)
        and (not rule.words or any(_count(word, subject.text) for word in rule.words))
    )


def _folded(text: str) -> str:
    return simplified(text).casefold()


def _count(phrase: str, text: str) -> int:
    """How often a word or phrase stands whole in folded text."""
    phrase = _folded(phrase).strip()
    if not phrase or phrase.split()[0] not in text:
        return 0
    return len(_whole(phrase).findall(text))


@lru_cache(maxsize=1024)
def _whole(phrase: str) -> re.Pattern[str]:
    before, after = ("[a-z0-9]" if end.isascii() and end.isalnum() else "(?!)" for end in (phrase[0], phrase[-1]))
    words = r"\s+".join(map(re.escape, phrase.split()))
    return re.compile(f"(?<!{before}){words}(?!{after})")
