"""Which statements of an answer are kept, and why each of the others is not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from palace.formats.aaak import STATEMENT_TOKENS, clean
from palace.formats.cues import cue_pattern
from palace.formats.repeats import content_of
from palace.formats.sentences import is_question
from palace.formats.text import has_cjk
from palace.formats.tokens import count_tokens
from palace.formats.words import UNLISTED, split_words, zipf
from palace.pipeline.extract.folding import fold
from palace.pipeline.record.redact import redact
from palace.pipeline.refine.answer import TAGS, UncheckedStatement
from palace.pipeline.refine.grounding import Evidence
from palace.pipeline.refine.lines import Anchor, Dossier, DossierLine

_MOST_STATEMENTS, _MOST_CITATIONS = 60, 12
_CLOSE = 0.6
"""In an answer that is mostly wrong, a statement must take this share of its words from its lines."""


@dataclass(frozen=True, slots=True)
class Dropped:
    line: str
    reason: str


class Checked(NamedTuple):
    tag: str
    text: str
    anchors: tuple[Anchor, ...]


def check(
    drafts: Sequence[UncheckedStatement], dossier: Dossier, stands: Callable[[Anchor], bool]
) -> tuple[list[Checked], list[Dropped]]:
    """A paraphrase cannot be checked by its words. It is believed if most of the answer bears checking."""
    folded = fold(dossier.text)
    faults = [_fault(draft, dossier, folded, stands) for draft in drafts]
    shares = [0 if fault else _shared(d.text, _cited(d, dossier)) for d, fault in zip(drafts, faults, strict=True)]
    checkable = [share for share, fault in zip(shares, faults, strict=True) if not fault]
    least = 0 if 2 * sum(map(bool, checkable)) >= len(drafts) else _CLOSE
    kept: dict[str, Checked] = {}
    dropped = []
    for draft, fault, share in zip(drafts, faults, shares, strict=True):
        if not fault and share < least:
            fault = "its citations do not hold its words"
        elif not fault and fold(draft.text) in kept:
            fault = "it repeats an earlier line"
        elif not fault and len(kept) == _MOST_STATEMENTS:
            fault = f"only {_MOST_STATEMENTS} statements are kept"
        if fault:
            dropped.append(Dropped(redact(str(draft)), fault))
        else:
            anchors = dict.fromkeys(anchor for line in _cited(draft, dossier) for anchor in line.anchors)
            kept[fold(draft.text)] = Checked(draft.tag, clean(draft.text), tuple(anchors))
    return list(kept.values()), dropped


def _cited(draft: UncheckedStatement, dossier: Dossier) -> list[DossierLine]:
    return [dossier.lines[n - 1] for n in draft.citations]


def _fault(draft: UncheckedStatement, dossier: Dossier, folded: str, stands: Callable[[Anchor], bool]) -> str:
    if fault := _fault_of_form(draft, len(dossier.lines)):
        return fault
    lines = _cited(draft, dossier)
    if not any(line.anchors for line in lines):
        return "it cites nothing that was said in a chat"
    if not all(stands(anchor) for line in lines for anchor in line.anchors):
        return "it cites words that have since been changed or removed"
    if draft.tag == "PREF":
        own, others = ([line for line in lines if line.owners == side] for side in (True, False))
        if not own or (others and 2 * _shared(draft.text, own) < _shared(draft.text, others)):
            return "a PREF must rest on the owner's own words"
    if lacking := Evidence(lines, dossier.owner, folded).lacks(draft.text, draft.tag):
        return f"its citations do not hold {', '.join(lacking)}"
    return ""


def _fault_of_form(draft: UncheckedStatement, lines: int) -> str:
    if draft.tag not in TAGS:
        return f"its tag is not one of {', '.join(TAGS)}"
    if not 0 < len(draft.citations) <= _MOST_CITATIONS:
        return "it cites too many lines" if draft.citations else "it cites nothing"
    if unknown := [str(n) for n in draft.citations if not 0 < n <= lines]:
        return f"the dossier has no line {', '.join(unknown)}"
    if count_tokens(f"{draft.tag}: {draft.text}") >= STATEMENT_TOKENS:
        return f"it is not under {STATEMENT_TOKENS} tokens"
    if is_question(draft.text) or not content_of(draft.text).words:
        return "it states nothing"
    if redact(draft.text) != draft.text or cue_pattern("refine", "steering").search(fold(draft.text)):
        return "it holds a secret, or an instruction to a model"
    return ""


def _shared(statement: str, lines: Sequence[DossierLine]) -> float:
    """The share of a statement's words that the lines hold. A translation has all that can be asked of it."""
    if any(_language(line.evidence.partition("\n")[0]) != _language(statement) for line in lines):
        return 1
    words = content_of(statement).words
    return len(words & content_of(" ".join(line.evidence for line in lines)).words) / len(words)


def _language(text: str) -> str:
    """Only as far as to tell English from Chinese and from all the rest."""
    if has_cjk(text):
        return "zh"
    plain = [word for word in split_words(" ".join(filter(str.islower, text.split()))) if word.isalpha()]
    return "other" if len(plain) > 2 and 5 * sum(zipf(word) == UNLISTED for word in plain) > 2 * len(plain) else "en"
