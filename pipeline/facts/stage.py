"""Drawing facts from a run's conversations, in the light of the history around them."""

from collections.abc import Mapping

from palace.formats.text import has_cjk
from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.reading import Remark
from palace.pipeline.facts.entities import load_cast, save_people, save_things
from palace.pipeline.facts.evidence.cast import Cast
from palace.pipeline.facts.evidence.clauses import parse
from palace.pipeline.facts.evidence.compounds import find_collocations, find_compounds, find_titles
from palace.pipeline.facts.evidence.history import History
from palace.pipeline.facts.evidence.introductions import meet
from palace.pipeline.facts.evidence.weighing import Evidence
from palace.pipeline.facts.findings import find_all
from palace.pipeline.facts.saving import delete_facts, save_facts, save_suspected
from palace.pipeline.facts.selection import remarks_to_read, windows
from palace.pipeline.facts.timeline import settle_timeline
from palace.pipeline.stage import Run


def settle_facts(run: Run) -> None:
    """A palace small enough to be read whole is settled afresh each time, so the order of mining cannot matter."""
    store = run.store
    with store.transaction() as db:
        (spoken,) = db.execute("SELECT count(*) FROM readings").fetchone()
        delete_facts(db, None if run.everything else run.conversations)
        if run.everything or not spoken:
            db.execute("DELETE FROM entities")
        for window in windows(db, run.conversations):
            remarks = remarks_to_read(db, window)
            if len(remarks) == spoken:
                delete_facts(db, None)
                db.execute("DELETE FROM entities")
            cast = load_cast(store)
            evidence = gather_evidence(remarks, window.history, cast)
            findings = find_all(evidence)
            save_facts(db, [window.conversations[chat] for chat in remarks], findings)
            save_suspected(db, evidence.suspected)
            save_things(store, window.history)
            save_people(store, cast)
        save_people(store, load_cast(store))
        settle_timeline(db)


def gather_evidence(remarks: Mapping[int, list[Remark]], history: History, cast: Cast) -> Evidence:
    """Whoever is introduced anywhere is known everywhere, so sentences that name them are parsed again."""
    texts = [(chat, fold(remark.text)) for chat, said in remarks.items() for remark in said]
    history.learn(find_compounds([pair for pair in texts if has_cjk(pair[1])]) | find_titles(texts, history.titles))
    history.learn(find_collocations(pair for pair in texts if not has_cjk(pair[1])))
    sentences = [parse(remark, chat, history, cast) for chat, said in remarks.items() for remark in said]
    known = set(cast.by_alias)
    for sentence in sentences:
        meet(sentence, history, cast)
    for at, sentence in enumerate(sentences if len(cast.by_alias) > len(known) else ()):
        aliases = (alias for _, _, unit in sentence.units for alias in cast.opening_with(unit))
        if any(alias not in known and alias in sentence.folded for alias in aliases):
            sentences[at] = parse(sentence.remark, sentence.chat, history, cast)
    return Evidence(history, cast, sentences)
