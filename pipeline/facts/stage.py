"""Facts are made afresh from all claims each time, so neither the order of mining nor a rebuild can change them."""

import sqlite3
from collections.abc import Iterable

from palace.formats.store.core import Store
from palace.formats.text import has_cjk
from palace.pipeline.extract.folding import fold
from palace.pipeline.extract.frames import written
from palace.pipeline.facts.changes import outdated, suspected_changes
from palace.pipeline.facts.entered import entered_findings
from palace.pipeline.facts.finding import Finding, lapsed_instructions, load_findings
from palace.pipeline.facts.habits import find_habits
from palace.pipeline.facts.history import History
from palace.pipeline.facts.people import Roster, owner_names
from palace.pipeline.facts.saving import save_changes, save_entities, save_facts, save_habits
from palace.pipeline.facts.timeline import resolve
from palace.pipeline.facts.weights import FactScorer
from palace.pipeline.runner.stage import Run

_OF_PEOPLE = ("role", "relation", "works_on", "tenure")
_IDLE_WORDS = 2


def settle_facts(run: Run) -> None:
    update_facts(run.store)


def update_facts(store: Store) -> None:
    """Call this after changing `statements` or `disowned`. It needs only a transaction, and not the writer's lock."""
    with store.transaction() as db:
        (facts, roster), history = resolved(store), History(db)
        chances = outdated(history)
        changes = list(suspected_changes(history, chances))
        evidence = FactScorer(history, chances, changes)
        for fact in facts:
            evidence.weigh(fact, roster.owner)
            _attribute(fact, roster)
        over = {fold(fact.claim.old) for fact in facts if fact.end is None}
        save_facts(db, facts)
        save_habits(db, history, find_habits(history, roster, over | evidence.succeeded_terms()), roster.owner)
        save_changes(db, history, changes)
        save_entities(db, history, roster, store.settings.projects, facts)


def resolved(store: Store) -> tuple[list[Finding], Roster]:
    """Each finding with whom it is about and the time in which it held, before it is weighed."""
    findings = sorted([*load_findings(store.db), *entered_findings(store.db)], key=lambda finding: finding.start or 0)
    roster = load_roster(store, findings)
    for finding in findings:
        finding.speaker = roster.name_of(finding.speaker)
        finding.subject = roster.name_of(finding.claim.subject) if finding.claim.subject else finding.speaker
    return resolve(_in_their_own_right(findings), lapsed_instructions(store.db)), roster


def load_roster(store: Store, findings: list[Finding]) -> Roster:
    """Those whom the settings name, those who speak, and those who are introduced."""
    introduced = (f.claim.subject for f in findings if f.claim.predicate in _OF_PEOPLE and f.claim.subject)
    people = [*filter(str.strip, store.settings.people), *_speakers(store.db)]
    people += (name if has_cjk(name) or not name.islower() else name.title() for name in introduced)
    return Roster(owner_names(store.db, store.settings, findings), people)


def _speakers(db: sqlite3.Connection) -> Iterable[str]:
    return (
        name for (names,) in db.execute("SELECT DISTINCT speakers FROM vocabularies") for name in names.splitlines()
    )


def _in_their_own_right(findings: list[Finding]) -> list[Finding]:
    """Without the stretches that say no more than the frames found in them."""
    framed: dict[int, list[Finding]] = {}
    for finding in findings:
        if finding.claim.predicate and finding.entry is None:
            framed.setdefault(finding.sources[0].message, []).append(finding)

    def is_covered(finding: Finding) -> bool:
        claim, others = finding.claim, framed.get(finding.sources[0].message, ())
        inside = [other for other in others if other.claim.start < claim.end and claim.start < other.claim.end]
        words = frozenset().union(*(other.content.words for other in inside))
        tells_more = any(other.claim.subject for other in inside) or finding.terms.difference(
            *(o.terms for o in inside)
        )
        return bool(inside) and len(finding.content.words - words) <= (0 if tells_more else _IDLE_WORDS)

    return [f for f in findings if f.claim.predicate or f.entry is not None or not is_covered(f)]


def _attribute(fact: Finding, roster: Roster) -> None:
    """Only the owner gives `ME` and `PREF`. What anybody else says carries their name."""
    claim, who = fact.claim, roster.short(fact.speaker)
    tag = "FACT" if claim.tag in ("EVENT", "FOUND") else claim.tag
    if claim.predicate in ("role", "relation") and claim.subject and fact.entry is None:
        theirs = fact.speaker != roster.owner and claim.predicate == "relation"
        what = written("tie_of", claim.text, who=who, what=claim.object) if theirs else claim.object
        text = written("tie", claim.text, who=roster.short(fact.subject), what=what)
        tag, text = ("ME", what) if fact.subject == roster.owner else ("TEAM", text)
    elif fact.speaker == roster.owner:
        text = claim.text
    elif claim.predicate == "role":
        tag, text = "TEAM", written("tie", claim.text, who=who, what=claim.object)
    else:
        tag, text = (
            {"ME": "TEAM", "PREF": "TEAM"}.get(tag, tag),
            written("said_by", claim.text, who=who, text=claim.text),
        )
    fact.claim = claim._replace(tag=tag, text=text)
