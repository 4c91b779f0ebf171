"""Merging a conversation into the record. Overlapping exports meet here, and no message is removed.

Each copy of a message carries a stamp: the date of the export's conversation, or of the message's edit. The newest
copy decides which text is live and where it stands. Between equal stamps, a text not seen before wins, unless it is
only the opening of the one we have. A message that the importer drops is superseded; only a dropped trace is deleted.
"""

import sqlite3
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from palace.formats.ids import digest
from palace.formats.records import Conversation, Message
from palace.formats.store.core import RECORDED
from palace.formats.store.sql import LISTED, listed
from palace.formats.store.texts import Texts
from palace.formats.times import to_seconds


class _Copy(NamedTuple):
    """The columns of a message that a newer export may change."""

    role: str
    speaker: str
    kind: str
    name: str
    time: float | None
    ord: float
    superseded: bool


@dataclass(slots=True)
class _Version:
    n: int | None
    owner: str
    copy: _Copy
    stamp: float
    replaced: bool
    text: str | None = None
    changed: bool = False


class Revision(NamedTuple):
    """A recorded text, and the texts that take its place or join it, by their keys."""

    n: int
    version: str
    stays: bool
    texts: dict[str, str]


@dataclass(slots=True)
class Merge:
    """What a conversation would change. Making one writes nothing."""

    conversation: Conversation
    n: int | None
    """The stored conversation's number, if there is one."""
    head: dict[str, Any]
    versions: dict[str, dict[str, _Version]] = field(default_factory=dict)
    traces: list[tuple[Any, ...]] = field(default_factory=list)
    dropped_traces: list[int] = field(default_factory=list)
    new_texts: list[str] = field(default_factory=list)
    revisions: dict[str, Revision] = field(default_factory=dict)
    """By the key of the recorded message."""
    changes: bool = False
    """Whether anything derived is out of date afterwards."""


def conversation_id(conversation: Conversation) -> str:
    return f"{conversation.source}:{conversation.masked_id or conversation.id}"


def item_key(conversation: Conversation, item_id: str) -> str:
    """The lasting id of a message or trace."""
    scope = conversation.source if conversation.shared_ids else f"{conversation.source}:{conversation.id}"
    return digest(scope, item_id, size=10)


def text_version(text: str) -> str:
    return digest(text, size=6)


def content_digest(conversation: Conversation, wing: str) -> str:
    """Equal for two copies that would record the same, wherever they lie."""
    c = conversation
    messages = [
        (m.id, m.role, m.speaker, m.kind, m.time, m.order, m.superseded, m.edited, len(m.text)) for m in c.messages
    ]
    head = (c.title, c.updated, c.group, c.project, c.wing, c.room, c.dropped, wing)
    return digest(head, messages, c.traces, *(m.text for m in c.messages), size=12)


def is_known(db: sqlite3.Connection, conversation: Conversation, content: str) -> bool:
    query = "SELECT 1 FROM conversations WHERE id = ? AND digest = ?"
    return db.execute(query, (conversation_id(conversation), content)).fetchone() is not None


def plan_merge(db: sqlite3.Connection, conversation: Conversation, wing: str = "", content: str = "") -> Merge:
    times = [item.time.timestamp() for item in conversation.messages if item.time]
    stamp = max([to_seconds(conversation.updated) or 0.0, *times])
    merge = _plan_head(db, conversation, wing, stamp, min(times, default=to_seconds(conversation.updated)))
    merge.head["digest"] = content
    keys = [item_key(conversation, message.id) for message in conversation.messages]
    dropped = [item_key(conversation, key) for key in conversation.dropped]
    if merge.n is not None or conversation.shared_ids:
        _load_versions(db, merge, keys + dropped)
    held = {key: (name, v) for key, names in merge.versions.items() for name, v in names.items() if not v.replaced}
    for key, message in zip(keys, conversation.messages, strict=True):
        _plan_message(db, merge, key, message, max(stamp, to_seconds(message.edited) or 0.0))
    _plan_dropping(db, merge, list(set(dropped) - set(keys)))
    _plan_revisions(merge, keys, held)
    _plan_traces(db, merge)
    return merge


def _plan_head(db: sqlite3.Connection, c: Conversation, wing: str, stamp: float, started: float | None) -> Merge:
    given = {"title": c.title, "grp": c.group, "project": c.project, "source_wing": c.wing, "source_room": c.room}
    fixed = {"id": conversation_id(c), "source": c.source, "kind": c.kind}
    head: dict[str, Any] = {**given, "chosen_wing": wing, "origin": c.origin, "started": started, "updated": stamp}
    row = db.execute(f"SELECT n, {', '.join(head)} FROM conversations WHERE id = ?", (fixed["id"],)).fetchone()
    if row is None:
        return Merge(c, None, head | fixed)
    old = dict(zip(head, row[1:], strict=True))
    first, second = (head, old) if stamp >= old["updated"] else (old, head)
    merged = {column: first[column] or second[column] for column in head}
    merged["chosen_wing"] = wing or old["chosen_wing"]
    merged["started"] = min((time for time in (started, old["started"]) if time is not None), default=None)
    changes = any(merged[column] != old[column] for column in (*given, "chosen_wing"))
    return Merge(c, row[0], merged | fixed, changes=changes)


def _load_versions(db: sqlite3.Connection, merge: Merge, keys: list[str]) -> None:
    rows = db.execute(
        "SELECT m.key, m.version, m.n, c.id, m.stamp, m.replaced, m.role, m.speaker, m.kind, m.name, m.time, m.ord,"
        f" m.superseded FROM messages m JOIN conversations c ON c.n = m.conversation WHERE m.key IN {LISTED}",
        (listed(keys),),
    )
    for key, version, n, owner, stamp, replaced, *copy in rows:
        merge.versions.setdefault(key, {})[version] = _Version(n, owner, _Copy(*copy), stamp, bool(replaced))


def _plan_message(db: sqlite3.Connection, merge: Merge, key: str, message: Message, stamp: float) -> None:
    m, owner = message, merge.head["id"]
    copy = _Copy(m.role, m.speaker, m.kind, m.name, to_seconds(m.time), m.order, m.superseded)
    versions = merge.versions.setdefault(key, {})
    current = next((version for version in versions.values() if not version.replaced), None)
    this = versions.get(name := text_version(m.text))
    if this is None:
        this = versions[name] = _Version(None, owner, copy, stamp, True, m.text, changed=True)
        merge.new_texts.append(m.text)
        merge.changes = True
    elif owner > this.owner or (owner == this.owner and stamp < this.stamp):
        return  # an older copy; or a fork's, where the lowest id owns the shared history whatever the order of mining
    elif (owner, copy, stamp) != (this.owner, this.copy, this.stamp):
        merge.changes |= (owner, copy) != (this.owner, this.copy)
        this.owner, this.copy, this.stamp, this.changed = owner, copy, stamp, True
    if current is not this and (current is None or _is_newer(db, this, current, m.trimmed)):
        this.replaced, this.changed, merge.changes = False, True, True
        if current:
            current.replaced = current.changed = True


def _is_newer(db: sqlite3.Connection, this: _Version, current: _Version, trimmed: bool) -> bool:
    if this.stamp != current.stamp:
        return this.stamp > current.stamp
    if this.copy.superseded != current.copy.superseded:
        return current.copy.superseded
    if this.text is None:
        return False
    held = current.text or "" if current.n is None else Texts(db).of([current.n])[current.n]
    return trimmed or not held.startswith(this.text)


def _plan_dropping(db: sqlite3.Connection, merge: Merge, keys: list[str]) -> None:
    for key in keys:
        for version in merge.versions.get(key, {}).values():
            if not version.replaced and not version.copy.superseded:
                version.copy, version.changed, merge.changes = version.copy._replace(superseded=True), True, True
    if keys:
        merge.dropped_traces = [
            n for (n,) in db.execute(f"SELECT n FROM traces WHERE key IN {LISTED}", (listed(keys),))
        ]
        merge.changes |= bool(merge.dropped_traces)


def _plan_revisions(merge: Merge, keys: list[str], held: dict[str, tuple[str, _Version]]) -> None:
    """`held` has each message's text as it stood before this merge."""
    for key, m in zip(keys, merge.conversation.messages, strict=True) if held else ():
        source = item_key(merge.conversation, m.part_of) if m.part_of and key not in held else key
        if source not in held or merge.versions[key][text_version(m.text)].replaced:
            continue
        name, old = held[source]
        if old.n is not None and (source != key or old.replaced):
            stays = not old.replaced and not old.copy.superseded
            merge.revisions.setdefault(source, Revision(old.n, name, stays, {})).texts[key] = m.text


def _plan_traces(db: sqlite3.Connection, merge: Merge) -> None:
    c = merge.conversation
    if not c.traces:
        return
    traces = {item_key(c, trace.id): trace for trace in c.traces}
    rows = db.execute(
        "SELECT t.key, c.id, t.status, t.action, t.target, t.detail, t.output"
        f" FROM traces t JOIN conversations c ON c.n = t.conversation WHERE t.key IN {LISTED}",
        (listed(traces),),
    )
    for key, owner, status, *held in rows:
        t = traces[key]
        answered = status == "unknown" != t.status
        revised = merge.head["id"] == owner and [status, *held] != [t.status, t.action, t.target, t.detail, t.output]
        if t.status == "unknown" != status or not (answered or revised or merge.head["id"] < owner):
            del traces[key]
    merge.traces = [
        (key, t.order, to_seconds(t.time), t.tool, t.action, t.target, t.detail, t.output, t.status, t.agent)
        for key, t in traces.items()
    ]
    merge.changes |= bool(traces)


def apply_merge(db: sqlite3.Connection, merge: Merge) -> None:
    """Write a planned merge. The caller holds the writer's lock and a transaction."""
    if merge.n is None and not merge.changes:
        return
    columns = ", ".join(merge.head)
    values = ", ".join(f":{column}" for column in merge.head)
    if merge.n is None:
        n = db.execute(f"INSERT INTO conversations ({columns}, state) VALUES ({values}, 0)", merge.head).lastrowid
    else:
        n = merge.n
        db.execute(f"UPDATE conversations SET ({columns}) = ({values}) WHERE id = :id", merge.head)
        if merge.changes:
            db.execute("UPDATE conversations SET state = ? WHERE n = ?", (RECORDED, n))
    changed = [(key, name, v) for key, names in merge.versions.items() for name, v in names.items() if v.changed]
    if merge.conversation.shared_ids:
        _release_from_forks(db, n, [key for key, _, _ in changed], [trace[0] for trace in merge.traces])
    db.executemany(
        "INSERT INTO messages (conversation, key, version, stamp, replaced, text,"
        " role, speaker, kind, name, time, ord, superseded) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(n, key, name, v.stamp, v.replaced, v.text, *v.copy) for key, name, v in changed if v.n is None],
    )
    db.executemany(
        "UPDATE messages SET (conversation, stamp, replaced, role, speaker, kind, name, time, ord, superseded)"
        " = ((SELECT n FROM conversations WHERE id = ?), ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE n = ?",
        [(v.owner, v.stamp, v.replaced, *v.copy, v.n) for _, _, v in changed if v.n is not None],
    )
    db.executemany(
        "INSERT OR REPLACE INTO traces (conversation, key, ord, time, tool, action, target, detail, output, status,"
        " agent) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(n, *trace) for trace in merge.traces],
    )
    db.executemany("DELETE FROM traces WHERE n = ?", [(trace,) for trace in merge.dropped_traces])


def _release_from_forks(db: sqlite3.Connection, n: int | None, messages: list[str], traces: list[str]) -> None:
    """Another conversation that holds some of these items must be cut again."""
    for table, keys in (("messages", messages), ("traces", traces)):
        db.execute(
            "UPDATE conversations SET state = ? WHERE n != ?"
            f" AND n IN (SELECT conversation FROM {table} WHERE key IN {LISTED})",
            (RECORDED, n, listed(keys)),
        )
