"""The wake-up file's cache. `compose.py` makes the file; a cached one loads neither tiktoken nor jinja2."""

import json
import os
from contextlib import suppress
from pathlib import Path

from palace import __version__
from palace.formats.errors import PalaceError
from palace.formats.files import write_atomically
from palace.formats.settings import IDENTITY_FILE, SETTINGS_FILE
from palace.formats.store.core import Store
from palace.formats.times import local_time, utc_offset
from palace.wakeup.template import template_path

_KEPT_RENDERINGS = 40


def wake_up(store: Store, wing: str | None = None, budget: int | None = None) -> str:
    """The file, within `budget` tokens, which defaults to the setting."""
    budget = store.settings.wake_up.budget if budget is None else budget
    if budget < 1:
        raise PalaceError(f"The budget must be at least 1 token, not {budget}")
    text = cached_wake_up(store, wing, budget)
    if text is None:
        from palace.wakeup.compose import compose  # deferred: start-up time

        _refuse_unfinished(store)
        stamp = _stamp(store)
        text = compose(store, known_wing(store, wing), budget).text
        _remember(store, _key(wing, budget), stamp, text)
    return text


def cached_wake_up(store: Store, wing: str | None, budget: int, *, any_day: bool = False) -> str | None:
    """The last rendering, unless the palace, its settings, identity or template, or the day, has changed since."""
    day, state, text = _renderings(store).get(_key(wing, budget), (None, None, None))
    today, current = _stamp(store)
    return text if state == current and (any_day or day == today) else None


def known_wing(store: Store, wing: str | None) -> str | None:
    """The wing's name as the palace spells it."""
    from palace.formats.places import find_wing  # deferred: start-up time

    return find_wing(store.db, wing) if wing else None


def _refuse_unfinished(store: Store) -> None:
    """A forget or a repair drops all that is derived. Until that is back, a file would pass for all there is to say."""
    if store.meta("rebuilding") and not store.db.execute("SELECT 1 FROM closets LIMIT 1").fetchone():
        raise PalaceError(
            "A forget, repair or rebuild is still running or was cut short, so the wake-up file is not ready. "
            "Nothing is lost: `palace doctor --repair` finishes the work."
        )


def _key(wing: str | None, budget: int) -> str:
    return f"{budget} {(wing or '').casefold()}"


def _stamp(store: Store) -> tuple[int, str]:
    state: list[object] = [__version__, store.meta("revision"), store.clock, utc_offset(store.now())]
    for path in (store.folder / IDENTITY_FILE, store.folder / SETTINGS_FILE, template_path(store)):
        with suppress(OSError):
            found = os.stat(path)
            state += [path.name, found.st_mtime_ns, found.st_size]
    return local_time(store.now()).toordinal(), " ".join(map(str, state))


def _cache_path(store: Store) -> Path:
    return store.folder / "cache" / "wake-up.json"


def _renderings(store: Store) -> dict[str, tuple[int, str, str]]:
    try:
        saved = json.loads(_cache_path(store).read_bytes())
        return {key: (day, state, str(text)) for key, (day, state, text) in saved.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def _remember(store: Store, key: str, stamp: tuple[int, str], text: str) -> None:
    fresh = [(name, saved) for name, saved in _renderings(store).items() if saved[1] == stamp[1] and name != key]
    renderings = dict([*fresh, (key, (*stamp, text))][-_KEPT_RENDERINGS:])
    with suppress(OSError):  # a full disk or a read-only palace still gets its answer
        _cache_path(store).parent.mkdir(mode=0o700, exist_ok=True)
        write_atomically(_cache_path(store), json.dumps(renderings, ensure_ascii=False), durable=False)
