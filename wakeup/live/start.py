"""What a chat is told as it starts, besides the wake-up file; and keeping that file ready for it."""

from contextlib import suppress

from palace.formats.errors import PalaceError
from palace.formats.live.memory import WorkingMemory
from palace.formats.live.sizes import clip, first_within
from palace.formats.live.wrapper import line_key
from palace.formats.store.core import Store
from palace.formats.store.corrections import corrections, is_muted
from palace.formats.times import DAY, iso_day
from palace.wakeup.live.projects import project_wing
from palace.wakeup.wake import wake_up

_ROOMS_TOKENS = 42
_PREFERENCES_TOKENS = 45
_DECISIONS_TOKENS = 120
_DECISION_TOKENS = 45
_WARM_PROJECTS = 8
_SILENT_SECONDS = 3600
"""A chat that has been silent this long counts as over, though it never said so."""


def warm_wake_ups(store: Store) -> None:
    """Render the wake-up files that SessionStart is likely to want: the general one, and those of recent projects."""
    rows = store.db.execute(
        "SELECT project FROM conversations WHERE project != '' GROUP BY project ORDER BY max(updated) DESC LIMIT ?",
        (_WARM_PROJECTS,),
    ).fetchall()
    with suppress(PalaceError):  # a broken template is for `wake-up` to report
        for wing in {None, *(project_wing(store.db, project) for (project,) in rows)}:
            wake_up(store, wing)


def statements_in(wake_up_file: str, tag: str) -> list[str]:
    lines = (line.partition(": ") for line in wake_up_file.splitlines())
    return [text for head, _, rest in lines if rest and head == tag for text in rest.split(" | ")]


def unseen(lines: list[str], seen: set[str]) -> list[str]:
    """The lines, less each statement whose key is in `seen`. The keys of the rest are added to it."""
    kept = []
    for line in lines:
        head, _, rest = line.partition(": ")
        new = [text for text in (rest.split(" | ") if rest else [line]) if line_key(text) not in seen]
        seen.update(map(line_key, new))
        kept += [f"{head}: {' | '.join(new)}" if rest else line] if new else []
    return kept


def other_preferences(general_file: str, wing_file: str) -> list[str]:
    """A wing's file keeps to its wing, but the user's standing preferences hold in every project."""
    missing = [text for text in statements_in(general_file, "PREF") if text not in wing_file]
    kept = first_within(missing, _PREFERENCES_TOKENS)
    return [f"PREF: {' | '.join(kept)}"] if kept else []


def active_rooms(store: Store) -> list[str]:
    """One line that names the rooms of the last day, busiest first."""
    rows = store.db.execute(
        "SELECT wing, room FROM drawers INDEXED BY drawers_by_time WHERE time BETWEEN ?1 - ?2 AND ?1 + 60"
        " AND wing != 'misc' GROUP BY wing, room ORDER BY count(*) DESC, max(time) DESC LIMIT 20",
        (store.now(), DAY),
    )
    mutes = _mutes(store)
    places = [place for wing, room in rows if not is_muted(place := f"{wing}/{room}", mutes)]
    return [", ".join(first_within(places, _ROOMS_TOKENS))]


def is_over(memory: WorkingMemory, now: float) -> bool:
    return memory.ended or now - memory.updated > _SILENT_SECONDS


def recent_decisions(store: Store, earlier: dict[str, WorkingMemory]) -> list[str]:
    """What these chats decided, oldest first. It comes from their working memory, so no save has to finish first."""
    mutes = _mutes(store)
    lines = []
    for chat, memory in sorted(earlier.items(), key=lambda item: -item[1].updated):
        changes = _changes_since(store, f"{memory.source}:{chat}") if memory.decisions else []
        for decision in reversed(memory.decisions):
            stale = any(is_muted(decision, [old]) and not is_muted(decision, [new]) for old, new in changes)
            if not stale and not is_muted(decision, mutes):
                lines.append(f"{iso_day(memory.updated)}: {clip(decision, _DECISION_TOKENS)}")
    return first_within(dict.fromkeys(lines), _DECISIONS_TOKENS)[::-1]


def _changes_since(store: Store, conversation: str) -> list[tuple[str, str]]:
    """The values stated in a chat that have been replaced, each with what took its place."""
    return store.db.execute(
        "SELECT old.object, new.object FROM conversations c JOIN drawers d ON d.conversation = c.n"
        " JOIN facts old ON old.drawer = d.n JOIN facts new ON new.n = old.replaced_by"
        " WHERE c.id = ? AND trim(old.object) != '' AND trim(new.object) != ''",
        (conversation,),
    ).fetchall()


def _mutes(store: Store) -> list[str]:
    return [mute.text for mute in corrections(store.db, "mute")]
