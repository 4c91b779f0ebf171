"""Imported once by the process that faults.py forks its victims from, so that a kill falls in work, not in loading.

Nothing here may run polars or LanceDB, whose threads would not survive the fork.
"""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import faults  # noqa: F401
import polars  # noqa: F401

import palace.pipeline.closets.stage
import palace.pipeline.events.stage
import palace.pipeline.facts.stage
import palace.pipeline.places.stage  # noqa: F401
from palace.formats.store.core import Store
from palace.pipeline.mine import conversation_stages
from palace.pipeline.runner.analysis import analyse_batch
from palace.pipeline.upkeep.notes import add_note

logging.disable(logging.WARNING)
with TemporaryDirectory() as scratch, Store(Path(scratch), create=True) as store:
    add_note(store, "I work with Kim at Ledger. We decided to use Postgres, not MySQL. 我们决定用微信支付。")
    analyse_batch(store, [1], conversation_stages())
