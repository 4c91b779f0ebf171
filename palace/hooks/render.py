"""Prints a wake-up file and caches it, for a SessionStart hook that found none: `-m ... PALACE WING`."""

import sys
from pathlib import Path

from palace.formats.store.core import Store
from palace.hooks.faults import log_fault
from palace.wakeup.wake import wake_up


def main() -> None:
    palace, wing = Path(sys.argv[1]), sys.argv[2]
    try:
        with Store(palace) as store:
            sys.stdout.buffer.write(wake_up(store, wing or None).encode())
            wake_up(store)  # the hook wants the general file next
    except Exception as error:  # the edge of a process that nobody watches
        log_fault(palace, "wake-up", error)


if __name__ == "__main__":
    main()
