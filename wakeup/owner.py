"""The owner's name in the wake-up file: which it is, where it comes from, and that it stands only once."""

import re
from collections.abc import Iterable

from palace.formats.cues import load_cues
from palace.formats.settings import SETTINGS_FILE
from palace.formats.store.core import Store
from palace.formats.store.facts import ENTERED, MINED, NAME, Held, Names
from palace.formats.text import CJK
from palace.wakeup.statement import IDENTITY_TAG, WakeUpStatement

SAID_IN_CHATS = "the name that you gave in your chats"


class OwnerNames:
    def __init__(self, store: Store, facts: Iterable[Held]) -> None:
        """`facts` are those that hold, oldest first."""
        self._names = Names(store.db)
        dropped = store.db.execute("SELECT text FROM statements WHERE action = 'dropped' AND tag = ?", (NAME,))
        self._dropped = {name.casefold() for (name,) in dropped}
        self.statement = self._find(store, [fact for fact in facts if self.is_name(fact)])
        """None if the owner has no name, or the user dropped it."""
        known = [*store.settings.owner, *([self.statement.text] if self.statement else [])]
        known += (alias for (alias,) in store.db.execute("SELECT alias FROM entities WHERE kind = 'owner'"))
        self._aliases = {name.strip().casefold() for name in known if name.strip()}
        either = "|".join(map(re.escape, sorted(self._aliases, key=len, reverse=True))) or "(?!)"
        tables = [table["naming"] for table in load_cues("graph").values()]
        before, after = ("|".join(table[side] for table in tables) for side in ("before", "after"))
        self._opening = re.compile(rf"(?i)(?:{before})?(?:{either})(?:({after})| (?=(?-i:[a-z]))|(?=[{CJK}])|$)")

    def is_called(self, name: str) -> bool:
        return self._names.is_owner(name) or name.casefold() in self._aliases

    def may_be_called(self, name: str) -> bool:
        """Whether it is neither known to be theirs, nor dropped."""
        return name.casefold() not in self._aliases | self._dropped

    def is_name(self, fact: Held) -> bool:
        """Whether the user gave their own name in this fact."""
        return fact.origin == ENTERED and fact.predicate.casefold() == "name" and self._names.is_owner(fact.subject)

    def without_name(self, statement: WakeUpStatement) -> WakeUpStatement:
        """A statement of the owner's line, less the name that it opens with. Nothing is left of the name alone."""
        if not (self.statement and statement.tag == IDENTITY_TAG and (opening := self._opening.match(statement.text))):
            return statement
        follows = statement.follows_name or opening[1] is not None
        return statement._replace(text=statement.text[opening.end() :], follows_name=follows)

    def _find(self, store: Store, entered: list[Held]) -> WakeUpStatement | None:
        chosen = [name.strip() for name in store.settings.owner if name.strip()]
        if entered:
            return WakeUpStatement(IDENTITY_TAG, entered[-1].object, "your name, by you", ENTERED, (entered[-1],), True)
        name = chosen[0] if chosen else self._names.owner
        if not (chosen or self._names.is_named) or name.casefold() in self._dropped:
            return None
        account = store.db.execute("SELECT 1 FROM owner_names WHERE name = ?", (name,)).fetchone()
        why = f"the owner in {SETTINGS_FILE}" if chosen else "the name on your account" if account else SAID_IN_CHATS
        return WakeUpStatement(IDENTITY_TAG, name, why, MINED, is_name=True)
