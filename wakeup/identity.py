"""identity.txt: reading it, and telling what it already says."""

import re
from pathlib import Path

from palace.formats.files import read_edited
from palace.formats.repeats import WHOLLY, Content, content_of, repeats
from palace.formats.sentences import sentences
from palace.formats.settings import IDENTITY_FILE
from palace.formats.store.facts import MINED
from palace.formats.text import printable
from palace.wakeup.statement import IDENTITY_TAG, WakeUpStatement

_CLAUSE_END = r"[,;] | (?:and|but) |[，；]"


def read_identity(folder: Path) -> str:
    """Without its comment lines."""
    lines = (read_edited(folder / IDENTITY_FILE) or "").splitlines()
    return printable("\n".join(line.rstrip() for line in lines if line.strip() and not line.lstrip().startswith("#")))


class IdentityText:
    def __init__(self, text: str) -> None:
        self._text = text
        parts = [part for sentence in sentences(text) for part in sentence.text.split(" | ")]
        clauses = [content_of(clause) for part in parts for clause in re.split(_CLAUSE_END, part)]
        self.said = [*map(content_of, parts), *clauses]
        """Each sentence and each clause."""
        asserted = [clause for clause in clauses if not clause.denies]
        self._asserted = Content(
            frozenset(word for clause in asserted for word in clause.words),
            frozenset(number for clause in asserted for number in clause.numbers),
            denies=False,
        )

    def covers(self, statement: WakeUpStatement) -> bool:
        """It replaces what was mined about who the owner is, and any value of theirs that it gives in other words."""
        if not self._text or (statement.tag == IDENTITY_TAG and statement.origin == MINED):
            return bool(self._text)
        values = [fact.object for fact in statement.facts if fact.single and statement.tag == IDENTITY_TAG]
        brief = [value for value in values if statement.text.endswith(value) and "," not in statement.text]
        return any(repeats(content_of(text), self._asserted, WHOLLY) for text in (statement.text, *brief))
