"""SessionStart: the wake-up file for the project at hand, and what the last days add to it.

A chat that is resumed still holds what it was told, so it is told only what is new.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from palace.formats.errors import PalaceError
from palace.formats.live.chats import add_seen, read_seen, short_name
from palace.formats.live.memory import WorkingMemory, chats_since
from palace.formats.live.sizes import rough_tokens
from palace.formats.live.wrapper import Section, wrap
from palace.formats.settings import load_settings
from palace.formats.store.core import Store
from palace.formats.store.usage import record_use
from palace.formats.times import DAY, iso_day, use_zone
from palace.hooks.children import start_detached
from palace.hooks.event import HookEvent
from palace.hooks.keeping import keep_up
from palace.hooks.recalling import WAIT_SECONDS
from palace.hooks.saving import request_refresh, request_save
from palace.importers.common.repository import repository_root, wing_of
from palace.wakeup.live.projects import project_wing
from palace.wakeup.live.start import active_rooms, is_over, other_preferences, recent_decisions, unseen
from palace.wakeup.live.working import details, glance, last_turns
from palace.wakeup.wake import cached_wake_up

_RENDER_SECONDS = 5
_LOOKED_AT_CHATS = 40
_LOOKED_BACK_DAYS = 30
_STARTED = "started"
"""The key by which a chat knows that it has had a whole start."""


def on_start(palace: Path, event: HookEvent) -> str:
    """Each part stands alone: a damaged palace does not keep working memory from coming back."""
    sections: list[Section] = []
    told: set[str] = set()
    with suppress(OSError):
        told = read_seen(palace, event.chat) if event.text("source") == "resume" else set()
    resumed = _STARTED in told
    for part in (_own_memory(palace, event), _palace_memory(palace, event, told if resumed else None)):
        try:
            for section in part:
                sections.append(section)
        except Exception as error:  # the hook's edge
            from palace.hooks.faults import log_fault  # deferred: start-up time

            log_fault(palace, event.name, error)
    footer = f"This chat's id, for working_memory: {short_name(event.chat)}"
    return wrap(sections, footer if sections and not resumed else "")


def _own_memory(palace: Path, event: HookEvent) -> Iterator[Section]:
    memory, due = keep_up(palace, event)
    if event.text("source") == "compact":
        with suppress(PalaceError):  # the palace's own part reports a mistake in the settings
            use_zone(load_settings(palace).timezone)
        yield f"This chat before it was compacted, {iso_day(memory.updated)} (latest decision last)", glance(memory)
        yield "Details", details(memory)
        yield "Its last turns", last_turns(memory)
    if due and event.transcript:
        request_save(palace, event.chat, event.transcript)


def _palace_memory(palace: Path, event: HookEvent, told: set[str] | None) -> Iterator[Section]:
    """`told` holds the keys of what a resumed chat has seen."""

    def tell(heading: str, lines: list[str]) -> Section:
        keys = set(told or ())
        new = unseen(lines, keys)
        add_seen(palace, event.chat, keys.difference(told or ()))
        return (heading, lines) if told is None else (f"{heading} (only what is new)", new)

    project = repository_root(event.cwd)
    with Store(palace, wait=WAIT_SECONDS) as store:
        earlier = _earlier_chats(palace, event, project, store.now() - store.settings.forgetting.fade_days * DAY)
        wing = project_wing(store.db, project, wing_of(project))
        wake_up = _wake_up(store, wing)
        preferences = other_preferences(_wake_up(store, None), wake_up) if wing else []
        own = [
            tell(f"Wake-up file, read on {iso_day(store.now())}", wake_up.splitlines()),
            tell("From outside this project", preferences),
            ("Rooms active in the last day", active_rooms(store) if told is None else []),
            tell("Decided in this project's last chats (latest last)", recent_decisions(store, earlier)),
        ]
        yield from own
        record_use(store, [], "shown", chat=event.conversation, tokens=rough_tokens(wrap(own)))
        add_seen(palace, event.chat, [_STARTED])
        yield from (tell(*section) for section in _working_set(store, event))


def _earlier_chats(palace: Path, event: HookEvent, project: str, since: float) -> dict[str, WorkingMemory]:
    """The project's chats that are over. Any chat that was cut off before its last save is saved now."""
    now, found = time.time(), {}
    for chat, memory in islice(chats_since(palace, now - _LOOKED_BACK_DAYS * DAY), _LOOKED_AT_CHATS):
        if chat == event.chat or not is_over(memory, now):
            continue
        if os.path.isfile(memory.transcript) and os.path.getsize(memory.transcript) != memory.saved:
            request_save(palace, chat, memory.transcript, ended=True)
        if memory.project == project and memory.updated > since:
            found[chat] = memory
    return found


def _wake_up(store: Store, wing: str | None) -> str:
    """A rendering from an earlier day will do. One from before a change will not: a child process makes a new one."""
    budget = store.settings.wake_up.budget
    if (text := cached_wake_up(store, wing, budget)) is not None:
        return text
    if (text := cached_wake_up(store, wing, budget, any_day=True)) is not None:
        request_refresh(store.folder)
        return text
    from subprocess import TimeoutExpired  # deferred: start-up time

    child = start_detached("palace.hooks.render", [str(store.folder), wing or ""], piped=True)
    try:
        return child.communicate(timeout=_RENDER_SECONDS)[0].decode()
    except TimeoutExpired as error:
        raise PalaceError(f"the wake-up file took over {_RENDER_SECONDS} s, so it is left for the next chat") from error


def _working_set(store: Store, event: HookEvent) -> Iterator[Section]:
    if not store.db.execute("SELECT 1 FROM events LIMIT 1").fetchone():
        return
    from palace.wakeup.work.working_set import working_set  # deferred: start-up time

    found = working_set(store, event.conversation, event.cwd)
    add_seen(store.folder, event.chat, found.keys)
    sections: list[Section] = []
    for line in found.text.splitlines():
        if line.startswith("- "):
            sections[-1][1].append(line[2:])
        else:
            sections.append((line.removesuffix(":"), []))
    yield from sections
