"""Not built yet."""

from palace.pipeline.stage import Run


def settle_events(run: Run) -> None:
    """Not built yet."""
