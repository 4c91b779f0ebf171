"""The server's hold on the palace. Between calls there is no transaction and no lock."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock

from palace.formats.settings import load_settings
from palace.formats.store.core import DATABASE, Store
from palace.formats.times import use_zone
from palace.wakeup.search.searcher import Searcher

_WAIT_SECONDS = 20


class Connection:
    """Opened at the first call, so that the server starts whatever the state of the palace."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = Lock()
        self._opened: tuple[Store, Searcher] | None = None
        self._state: object = None

    @contextmanager
    def turn(self) -> Iterator[None]:
        """One call at a time. The palace is opened anew if it was replaced, or its settings changed."""
        with self._lock:
            if self._opened and (self._opened[0].is_read_only or self._state != self._current_state()):
                self._opened[0].close()
                self._opened = None
            if self._opened:
                use_zone(self._opened[0].settings.timezone)  # each call has a thread of its own
            yield

    @property
    def store(self) -> Store:
        return self._open()[0]

    @property
    def searcher(self) -> Searcher:
        return self._open()[1]

    def _open(self) -> tuple[Store, Searcher]:
        if self._opened is None:
            store = Store(self.folder, create=True, wait=_WAIT_SECONDS)
            self._opened, self._state = (store, Searcher(store)), self._current_state()
        return self._opened

    def _current_state(self) -> object:
        with suppress(OSError):
            file = (self.folder / DATABASE).stat()
            return file.st_ino, file.st_size > 0, load_settings(self.folder)
        return None
