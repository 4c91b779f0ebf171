"""Who is who: the owner under every name, and the other people."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence

from palace.formats.settings import Settings
from palace.formats.store.facts import ENTERED, MINED, UNNAMED_OWNER
from palace.formats.text import has_cjk
from palace.pipeline.extract.folding import fold
from palace.pipeline.facts.finding import Finding

_SURE_NAME = 0.6
"""How plain a name must be that is given in one chat alone."""


class Roster:
    def __init__(self, owner_names: Sequence[str], people: Iterable[str]) -> None:
        """The first of `owner_names` is the one to use. `people` may hold the owner too, as a chat's speaker."""
        self.owner = owner_names[0] if owner_names else UNNAMED_OWNER
        self.by_alias = {form: self.owner for name in owner_names for form in _forms(name)}
        """Each folded way of naming somebody, and their name; empty where it could mean two people."""
        for name in sorted(set(people), key=lambda name: (-len(name), name)):
            self._add(name)

    def _add(self, name: str) -> None:
        """Longer names come first, so that a given name alone finds the one person who bears it."""
        full, *shorter = _forms(name)
        if self.by_alias.get(full):
            return
        is_owner = any(fold(self.owner) == form for form in shorter) and self.owner not in self._full_names()
        self.by_alias[full] = self.owner if is_owner else name
        for form in shorter:
            if self.by_alias.get(form) != self.owner:
                self.by_alias[form] = "" if form in self.by_alias else name

    def _full_names(self) -> set[str]:
        return {name for alias, name in self.by_alias.items() if len(_forms(alias)) > 1}

    def name_of(self, label: str) -> str:
        """Whom a speaker's label or a name in a sentence stands for. No label is the owner."""
        return self.by_alias.get(fold(label).strip()) or label or self.owner

    def short(self, name: str) -> str:
        """The given name alone, where it can mean nobody else."""
        first = next(iter(name.split()), name)
        return first if self.by_alias.get(fold(first)) == name else name


def _forms(name: str) -> list[str]:
    """The whole name, then the given name: the first word, or in Chinese all but the surname."""
    full = fold(name).strip()
    if has_cjk(full):
        return [full, full[1:]] if len(full) == 3 else [full]
    given = next(iter(full.replace(".", " ").split()), "")
    return [full, given] if given != full and len(given) > 2 else [full]


def owner_names(db: sqlite3.Connection, settings: Settings, findings: Iterable[Finding]) -> list[str]:
    """By the best evidence that there is: what the user entered, an account, a profile, and last what was said."""
    given: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        for claim in (finding.claim, *finding.parts):
            if claim.predicate == "name" and not finding.speaker and finding.origin in (MINED, ENTERED):
                given[claim.object].insert(0, finding)
    latest = sorted(given, key=lambda name: -(given[name][0].start or 0))
    entered = [name for name in latest if given[name][0].origin == ENTERED][:1]
    accounts = [name for (name,) in db.execute("SELECT name FROM owner_names ORDER BY name")]
    profiles = [name for name in latest if any(f.claim.voice in ("profile", "memory") for f in given[name])][:1]
    known = [name for name in (*settings.owner, *entered, *accounts, *profiles) if name.strip()]
    return known or _agreed_name(given)


def _agreed_name(given: dict[str, list[Finding]]) -> list[str]:
    """The name that most chats give, if two do; or the only one, if it is plain."""
    chats: dict[str, set[int]] = defaultdict(set)
    for name, findings in given.items():
        chats[_forms(name)[-1]].update(finding.sources[0].conversation for finding in findings)
    ranked = sorted(chats, key=lambda form: -len(chats[form]))
    if not ranked or (ranked[1:] and len(chats[ranked[0]]) <= len(chats[ranked[1]])):
        return []
    names = sorted((name for name in given if _forms(name)[-1] == ranked[0]), key=lambda name: (-len(name), name))
    plain = any(finding.claim.plain >= _SURE_NAME for name in names for finding in given[name])
    return [name.title() if name.islower() else name for name in names] if plain or len(chats[ranked[0]]) > 1 else []
