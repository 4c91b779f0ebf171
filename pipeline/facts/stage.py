"""Not built yet."""

from palace.pipeline.stage import Run


def settle_facts(run: Run) -> None:
    """Not built yet."""
