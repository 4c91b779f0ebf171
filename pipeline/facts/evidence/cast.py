"""Who is who: the owner under every name, and the other people."""

from collections.abc import Iterable

from palace.formats.text import has_cjk
from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.language import language_of, units

UNNAMED_OWNER = "user"
PERSON = "@"
"""Before a name, this makes the term that stands for the person."""


class Cast:
    def __init__(self, owner_names: Iterable[str], people: Iterable[str]) -> None:
        """The first of `owner_names` is the one to use. `people` may hold the owner too, as a chat's speaker."""
        self.owner = ""
        self.by_alias: dict[str, str] = {}
        """Each folded way of naming somebody, and their name; empty where it could mean two people."""
        self._full: set[str] = set()
        self._by_opening: dict[str, list[str]] = {}
        self._indexed = 0
        for name in owner_names:
            self.add_owner(name)
        for name in people:
            self.add(name)

    @property
    def subject(self) -> str:
        """The owner, as the subject of a fact."""
        return self.owner or UNNAMED_OWNER

    def add_owner(self, name: str) -> None:
        self.owner = self.owner or name
        self._full.add(fold(name))
        self.by_alias |= dict.fromkeys(_forms(name), self.owner)

    def add(self, name: str) -> str:
        """Note a person, and give the name that they go by."""
        full, *shorter = _forms(name)
        if known := self.by_alias.get(full):
            return known
        if (titled := self._titled(full)) is not None:
            self.by_alias[full] = titled
            return titled
        for form in shorter:
            if form in self._full and self.by_alias.get(form) and self._only_match(form):
                self.by_alias[full] = self.by_alias[form]
                return self.by_alias[full]
        self._full.add(full)
        self.by_alias[full] = name
        for form in shorter:
            if self.by_alias.get(form) != self.subject and form not in self._full:
                self.by_alias[form] = "" if form in self.by_alias else name
        return name

    def find(self, name: str) -> str | None:
        return self.by_alias.get(fold(name)) or None

    def opening_with(self, word: str) -> list[str]:
        """The aliases whose first word, or Chinese character, this is; longest first."""
        if self._indexed != len(self.by_alias):
            self._indexed, self._by_opening = len(self.by_alias), {}
            for alias in sorted(self.by_alias, key=len, reverse=True):
                for _, _, first in units(alias)[: len(alias) > 1]:
                    self._by_opening.setdefault(first, []).append(alias)
        return self._by_opening.get(word) or self._by_opening.get(word.removesuffix("s").removesuffix("'"), [])

    def speaker(self, label: str) -> str:
        """The subject of what is said in the first person under this label."""
        return (self.find(label) or label) if label else self.subject

    def short(self, name: str) -> str:
        """The given name alone, where it can mean nobody else."""
        first = name.split()[0] if name.strip() else name
        return first if self.find(first) == name else name

    def _titled(self, full: str) -> str | None:
        """The one known person whom a title and a surname would fit."""
        if (surname := _surname(full)) is None:
            return None
        fitting = {
            name for alias, name in self.by_alias.items() if name and alias in self._full and _bears(alias, surname)
        }
        return fitting.pop() if len(fitting) == 1 else None

    def _only_match(self, form: str) -> bool:
        return sum(name == self.by_alias[form] for name in self.by_alias.values()) == 1


def _forms(name: str) -> list[str]:
    """The whole name, then the given name: the first word, or in Chinese all but the surname."""
    full = fold(name).strip()
    if has_cjk(full):
        return [full, full[1:]] if len(full) == 3 and not _surname(full) else [full]
    short = _surname(full) or next(iter(full.replace(".", " ").split()), "")
    return [full, short] if short != full and len(short) > 2 else [full]


def _surname(full: str) -> str | None:
    """Of a name with a title."""
    found = next(language_of(full).matches("person", full), None)
    return found.groupdict().get("surname") if found and found[0] == full else None


def _bears(alias: str, surname: str) -> bool:
    if not has_cjk(alias):
        return alias.split()[-1] == surname
    return _surname(alias) is None and (
        alias[0] == surname or (len(alias) == 2 and alias[0] in "老小" and alias[1] == surname)
    )
