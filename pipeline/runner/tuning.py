"""Tuning the garbage collector, in processes that are our own."""

import atexit
import gc


def collect_less() -> None:
    """Importing and mining make many objects and few cycles, and a process that is ending needs no collection."""
    gc.set_threshold(100_000, 20, 100)
    atexit.register(gc.freeze)
