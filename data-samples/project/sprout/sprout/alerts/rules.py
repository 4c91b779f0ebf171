"""When to tell a grower that a bed is dry."""

WINDOW_MINUTES = 15


def is_dry(window: list[float], threshold: float) -> bool:
    return bool(window) and max(window) < threshold
