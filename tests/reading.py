"""What the tests of claims, facts and the wake-up file share."""

from datetime import date, timedelta

from support import chat

from palace.formats import aaak
from palace.formats.store.facts import TOPIC, load_facts
from palace.wakeup.wake import wake_up

ROOMY = 2000
"""A budget at which nothing is left out of the wake-up file for want of room."""


def chats(*conversations, first="2026-08-03"):
    """A chat for each line or tuple of lines, three days apart. A line with no speaker is the user's."""
    made = []
    for n, lines in enumerate(conversations):
        turns = (_turn(line) for line in ([lines] if isinstance(lines, str) else lines))
        made.append(chat(f"c{n}", str(date.fromisoformat(first) + timedelta(3 * n)), *turns))
    return made


def _turn(line):
    speaker, colon, _ = line.partition(": ")
    return (
        line
        if colon and (speaker in ("user", "assistant") or (speaker.isalpha() and speaker.istitle()))
        else f"user: {line}"
    )


def stated(store, *tags):
    """The statements of the wake-up file: on these lines, or on all but the list of subjects."""
    parsed = aaak.parse(wake_up(store, budget=ROOMY))
    return [statement.text for statement in parsed if (statement.tag in tags if tags else statement.tag != TOPIC)]


def known(store):
    """The facts that come from what was said, ended or not, oldest first."""
    return [fact for fact in load_facts(store.db) if fact.tag != TOPIC and fact.predicate != "writes_in"]


def holding(store):
    return [fact.statement for fact in known(store) if fact.holds(store.now())]


def having(texts, *parts):
    """The texts that have every one of the parts, in any case."""
    return [text for text in texts if all(part.casefold() in text.casefold() for part in parts)]


def having_any(texts, *parts):
    return [text for text in texts if any(having([text], part) for part in parts)]
