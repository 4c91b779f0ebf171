"""Not built yet."""

from palace.formats.store.core import Store
from palace.pipeline.stage import Run


def update_vectors(run: Run, *, finish: bool = False) -> None:
    """Not built yet."""


def clear_vectors(store: Store) -> None:
    """Not built yet."""
