"""The people, projects and things that the history names."""

from palace.formats.store.core import Store
from palace.pipeline.facts.evidence.cast import Cast
from palace.pipeline.facts.evidence.history import NAME, History

_TELLING = 1.0
"""A name that comes up no more often than it would anywhere, as that of a country does, is not an entity."""


def load_cast(store: Store, history: History, *, afresh: bool) -> Cast:
    """Those named in the settings and exports, those who speak, and unless `afresh` those met in earlier runs."""
    db = store.db
    owners = [*store.settings.owner, *(name for (name,) in db.execute("SELECT name FROM owner_names ORDER BY name"))]
    people = [*store.settings.people, *sorted(history.speakers, key=lambda name: (-len(name), name))]
    if not afresh:
        query = "SELECT DISTINCT name FROM entities WHERE kind = ? ORDER BY name"
        owners = owners or [name for (name,) in db.execute(query, ("owner",))]
        people += [name for (name,) in db.execute(query, ("person",))]
    return Cast(filter(str.strip, owners), filter(str.strip, people))


def save_entities(store: Store, history: History, cast: Cast) -> None:
    rows: dict[str, tuple[str, str]] = {}
    for term in history.names():
        if history.nameness(term) == NAME and history.rarity(term) >= _TELLING:
            name = history.full_name(term)
            rows[name.casefold()] = name, "thing"
            rows |= dict.fromkeys(history.distinct_forms(term), (name, "thing"))
    projects = store.db.execute("SELECT DISTINCT subject FROM facts WHERE tag = 'PROJ' AND chats > 1 ORDER BY 1")
    for name in (*(name for (name,) in projects), *store.settings.projects):
        rows[name.casefold()] = name, "project"
    rows = {alias: rows[name.casefold()] for alias, (name, _) in rows.items()}
    for alias, name in cast.by_alias.items():
        if name:
            rows[alias] = rows[name.casefold()] = name, "owner" if name == cast.owner else "person"
    known = {alias: (name, kind) for alias, name, kind in store.db.execute("SELECT * FROM entities")}
    store.db.executemany("DELETE FROM entities WHERE alias = ?", [(alias,) for alias in known if alias not in rows])
    changed = [(alias, *row) for alias, row in rows.items() if known.get(alias) != row]
    store.db.executemany("INSERT OR REPLACE INTO entities VALUES (?, ?, ?)", changed)
