"""The work that faults.py kills. Each scenario runs in a site: a folder with `palace/`, and whatever goes beside it."""

import os
import re
import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from palace.doctor import mend
from palace.formats.store.core import Store
from palace.formats.store.texts import unpack_block
from palace.pipeline.facts.graph import Graph
from palace.pipeline.index.health import search_checks
from palace.pipeline.mine import derive, mine, rebuild
from palace.pipeline.record import intake
from palace.pipeline.record.freezing import freeze
from palace.pipeline.refine.refining import apply_answer, print_prompt
from palace.pipeline.runner import backlog
from palace.pipeline.runner.stage import no_progress
from palace.pipeline.upkeep.backups import back_up
from palace.pipeline.upkeep.forget.forget import forget, scrub
from palace.pipeline.upkeep.forget.selection import Request
from palace.pipeline.upkeep.notes import add_note

NOW = datetime(2100, 1, 1, tzinfo=UTC)
"""Late enough for everything to freeze."""

SECRET = "Quorvaxine"
FORMAT_1 = Path(__file__).parent.parent / "tests/palaces/format-1.tar.xz"

Step = Callable[[Store, Path], object]
"""It is given the open palace and the exports."""

Probe = Callable[[Path], Iterator[str]]
"""It is given the palace's folder, and yields what is wrong."""


class Scenario(NamedTuple):
    start: str
    """A key of `BEGINNINGS`, or an earlier scenario, whose clean ending this one starts from."""
    work: Step
    finish: Step | None = None
    """What the user runs after the kill, if not the same again."""
    share: int = 4
    """Of the kills. Those that start other processes cost seconds each, and get fewer."""
    prepare: Step | None = None
    """Run once on the start, and not killed."""
    keeps_contents: bool = False
    """Whether the palace must read the same at every moment."""
    killed: Probe = lambda _: iter(())
    finished: Probe = lambda _: iter(())
    with_children: Callable[[], AbstractContextManager[object]] = nullcontext
    """Makes the killed run use child processes, however small the export."""
    vectors: bool = False


def acknowledge(folder: Path) -> None:
    """Start a palace with a note and a fact, which no export could bring back."""
    with Store(folder, NOW.replace(year=2020), create=True) as store:
        add_note(store, f"The spare key is with {SECRET} next door.")
        Graph(store).add_triple("Kim", "works_on", "Ledger")
        derive(store, vectors=False)


def unpack_format_1(folder: Path) -> None:
    with tarfile.open(FORMAT_1) as archive:
        archive.extractall(folder, filter="data")


def secret_is_gone(folder: Path) -> Iterator[str]:
    with Store(folder, NOW) as store:
        blocks = [str(unpack_block(data)).encode() for (data,) in store.db.execute("SELECT data FROM blocks")]
    files = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    if any(SECRET.lower().encode() in data.lower() for data in blocks + files):
        yield "the erased text is still on the disk"


def finish_forgetting(store: Store, _: Path) -> None:
    """Once it is decided, any writer must finish it."""
    if store.db.execute("SELECT 1 FROM phrase_tombstones").fetchone():
        derive(store)
    else:
        forget(store, Request(text=SECRET))


def store_private_text(store: Store, _: Path) -> None:
    """As a release did that knew no private tags."""
    with patch.object(intake, "redact", lambda text: text):
        add_note(store, f"The rent is due. <private>{SECRET} pays it.</private>")
    derive(store)


def refine(store: Store, _: Path) -> None:
    """As a model would that repeated the start of each of the first sentences."""
    lines = re.findall(
        r"(?m)^\[(\d+)\] \((?:\d|undated)[^)]*\) (?:<[^>]*> )*([^?|\n]{12,60}) ", print_prompt(store, None).data
    )
    assert apply_answer(store, "".join(f"FACT: {text} [{n}]\n" for n, text in lines[:10])).kept


def finish_refining(store: Store, exports: Path) -> None:
    """An answer is taken whole, with its facts, or not at all."""
    if not store.db.execute("SELECT 1 FROM facts WHERE origin = 'refined'").fetchone():
        refine(store, exports)


def make_backup(store: Store, _: Path) -> None:
    back_up(store, store.folder.with_name("backups") / "latest.zip")


def backup_is_whole(folder: Path) -> Iterator[str]:
    with zipfile.ZipFile(folder.with_name("backups") / "latest.zip") as archive:
        if archive.testzip() or not archive.getinfo("palace.db").file_size:
            yield "the backup is damaged"


def backup_is_alone(folder: Path) -> Iterator[str]:
    yield from (f"{name} was left" for name in os.listdir(folder.with_name("backups")) if name != "latest.zip")


def vectors_are_whole(folder: Path) -> Iterator[str]:
    with Store(folder, NOW) as store:
        yield from (check.detail for check in search_checks(store) if check.state != "ok")


def copied(source: Path, target: Path) -> Path:
    shutil.rmtree(target, ignore_errors=True)
    return Path(shutil.copytree(source, target))


BEGINNINGS = {"new": acknowledge, "format 1": unpack_format_1}
SCENARIOS = {
    "mine": Scenario("new", lambda store, exports: mine(store, [exports])),
    "rebuild": Scenario("mine", lambda store, _: rebuild(store), keeps_contents=True),
    "freeze": Scenario("mine", lambda store, _: freeze(store), keeps_contents=True),
    "forget": Scenario(
        "freeze", lambda store, _: forget(store, Request(text=SECRET)), finish_forgetting, finished=secret_is_gone
    ),
    "scrub": Scenario(
        "forget",
        lambda store, _: scrub(store),
        lambda store, _: mend(store.folder, no_progress),
        prepare=store_private_text,
        finished=secret_is_gone,
    ),
    "refine": Scenario("mine", refine, finish_refining),
    "backup": Scenario(
        "mine", make_backup, prepare=make_backup, keeps_contents=True, killed=backup_is_whole, finished=backup_is_alone
    ),
    # Opening the palace migrates it, and is timed with the work.
    "migration": Scenario("format 1", lambda store, _: None),
    "first run after migration": Scenario("format 1", lambda store, _: derive(store)),
    "workers": Scenario(
        "new",
        lambda store, exports: mine(store, [exports]),
        share=1,
        with_children=lambda: patch.multiple(backlog, _BATCH_MESSAGES=10, _WORKERS_FROM_BATCHES=1),
    ),
    "embedding": Scenario(
        "new",
        lambda store, exports: mine(store, [exports]),
        share=1,
        finished=vectors_are_whole,
        with_children=lambda: patch("palace.pipeline.index.beside.is_large", return_value=True),
        vectors=True,
    ),
}
