"""The people, projects and things that the history names."""

from palace.formats.store.core import Store
from palace.pipeline.facts.evidence.cast import Cast
from palace.pipeline.facts.evidence.history import LIKELY_NAME, History

_TELLING = 1.0
"""A name that comes up no more often than it would anywhere, as that of a country does, is not an entity."""

_SAVE = (
    "INSERT INTO entities VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET name = ?2, kind = ?3"
    " WHERE (name != ?2 OR kind != ?3) AND (kind = 'thing' OR ?3 != 'thing')"
)


def load_cast(store: Store) -> Cast:
    """Those named in the settings and the exports, those who speak, and those met before."""
    db = store.db

    def column(query: str) -> list[str]:
        return [name for (names,) in db.execute(query) for name in names.splitlines() if name.strip()]

    owners = [*filter(str.strip, store.settings.owner), *column("SELECT name FROM owner_names ORDER BY name")]
    speakers = sorted({*column("SELECT DISTINCT speakers FROM readings")}, key=lambda name: (-len(name), name))
    met = column("SELECT DISTINCT name FROM entities WHERE kind = 'person' ORDER BY name")
    owners = owners or column("SELECT DISTINCT name FROM entities WHERE kind = 'owner'")
    return Cast(owners, [*filter(str.strip, store.settings.people), *speakers, *met])


def save_things(store: Store, history: History) -> None:
    """A name is a project if the history says what it is."""
    query = "SELECT DISTINCT subject FROM facts WHERE tag = 'PROJ' AND chats > 1 ORDER BY 1"
    projects = {name.casefold(): name for (name,) in store.db.execute(query)}
    rows = {alias: (name, "project") for alias, name in projects.items()}
    for term in history.names:
        if history.nameness(term) >= LIKELY_NAME and history.rarity(term) >= _TELLING and history.head(term) == term:
            name = history.full_name(term)
            entity = rows.get(name.casefold(), (name, "thing"))
            rows |= dict.fromkeys([name.casefold(), *history.distinct_forms(term)], entity)
    store.db.executemany(_SAVE, [(alias, *entity) for alias, entity in rows.items()])


def save_people(store: Store, cast: Cast) -> None:
    """With the projects that the settings name."""
    rows = {name.casefold(): (name, "project") for name in store.settings.projects if name.strip()}
    for alias, name in cast.by_alias.items():
        if name:
            rows[alias] = rows[name.casefold()] = name, "owner" if name == cast.owner else "person"
    store.db.executemany(_SAVE, [(alias, *entity) for alias, entity in rows.items()])
