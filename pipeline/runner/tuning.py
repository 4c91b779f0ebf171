"""Settings for a whole process, and so only for processes that are our own."""

import atexit
import gc
import os


def collect_less() -> None:
    """Importing and mining make many objects and few cycles, and a process that is ending needs no collection."""
    gc.set_threshold(100_000, 20, 100)
    atexit.register(gc.freeze)


def use_one_blas_thread() -> None:
    """Call before numpy is imported. Its threads spin while they wait for a busy core, which tripled a mine's time."""
    os.environ.update(OPENBLAS_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
