"""Facts that the user entered outrank what was mined, in the wake-up file as elsewhere."""

from palace.formats.store.core import Store
from palace.formats.store.facts import load_facts
from palace.wakeup.statement import IDENTITY_TAG, Statement

_LEADING = 4
"""So many entered facts, the newest, come before the mined ones. The rest take turns with them."""


def with_entered_facts(store: Store, mined: list[Statement], wing: str | None) -> list[Statement]:
    """`mined` without what an entry ended, and with the entered facts. A wing gets those that name what it does."""
    if not store.db.execute("SELECT 1 FROM fact_entries LIMIT 1").fetchone():
        return mined
    facts, now = load_facts(store.db), store.now()
    overruled = {fact.n for fact in facts if fact.corrected and not fact.holds(now)}
    named = " ".join([wing or "", *(statement.text for statement in mined)]).casefold()
    entered = [
        Statement("FACT", fact.statement, "entered by you", (fact.drawer,) if fact.drawer else ())
        for fact in reversed(facts)
        if fact.n is None and fact.holds(now)
        if not wing or fact.subject.casefold() in named or fact.object.casefold() in named
    ]
    kept = [statement for statement in mined if overruled.isdisjoint(statement.facts)]
    ranks = [(-2.0 if statement.tag == IDENTITY_TAG and n < 2 else n, statement) for n, statement in enumerate(kept)]
    ranks += [(max(-1.0, 2.0 * (n - _LEADING) + 0.5), statement) for n, statement in enumerate(entered)]
    return [statement for _, statement in sorted(ranks, key=lambda ranked: ranked[0])]
