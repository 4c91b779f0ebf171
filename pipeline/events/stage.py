"""Events for the coding chats of a run."""

from palace.formats.store.sql import LISTED, listed
from palace.formats.store.usage import absorb_uses
from palace.pipeline.runner.stage import Run

_BATCH = 20


def settle_events(run: Run) -> None:
    """A palace with no coding chats pays for two queries."""
    store = run.store
    absorb_uses(store)
    coding = store.db.execute(
        f"SELECT n FROM conversations c WHERE n IN {LISTED} AND (EXISTS (SELECT 1 FROM traces WHERE conversation = c.n)"
        " OR EXISTS (SELECT 1 FROM events WHERE conversation = c.n) OR (kind = 'chat' AND project != '')) ORDER BY id",
        (listed(run.conversations),),
    ).fetchall()
    learnt = "SELECT EXISTS (SELECT 1 FROM usage) OR EXISTS (SELECT 1 FROM lessons)"
    if coding or (run.everything and store.db.execute(learnt).fetchone()[0]):
        _settle(run, [n for (n,) in coding])


def _settle(run: Run, conversations: list[int]) -> None:
    from palace.pipeline.events.hindsight import review  # deferred: start-up time
    from palace.pipeline.events.model_outcomes import apply_answers
    from palace.pipeline.events.saving import save_work
    from palace.pipeline.events.session import read_work

    for start in range(0, len(conversations), _BATCH):
        with run.store.transaction() as db:
            for n in conversations[start : start + _BATCH]:
                reading = read_work(db, n)
                apply_answers(db, reading)
                save_work(db, reading)
    review(run.store, None if run.everything else conversations)
