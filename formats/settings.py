"""palace.toml, read once into frozen values. Named tuples, since hooks cannot afford to import dataclasses."""

import os
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from palace.formats.errors import PalaceError
from palace.formats.files import read_edited
from palace.formats.times import named_zone

SETTINGS_FILE = "palace.toml"
IDENTITY_FILE = "identity.txt"
NO_MODEL = "none"


class WakeUp(NamedTuple):
    budget: int = 170
    template: str = ""


class Search(NamedTuple):
    model: str = "Xenova/all-MiniLM-L6-v2"


class Hooks(NamedTuple):
    save_every: int = 15
    working_set_budget: int = 1500


class Forgetting(NamedTuple):
    raw_days: int = 3
    fade_days: int = 7
    freeze_days: int = 365


class Llm(NamedTuple):
    api: str = ""
    url: str = ""
    model: str = ""
    key_env: str = ""
    max_tokens: int = 100_000
    timeout: float = 300.0
    input_price: float = 0.0
    output_price: float = 0.0
    assistant: str = ""
    reply_tokens: int = 8000
    reasoning_effort: str = ""


class Refine(NamedTuple):
    with_: str = ""
    dossier_tokens: int = 8000


class Rule(NamedTuple):
    """Files the topics that meet every condition given."""

    wing: str = ""
    room: str = ""
    words: tuple[str, ...] = ()
    title: str = ""
    source: str = ""
    group: str = ""


class Settings(NamedTuple):
    owner: tuple[str, ...] = ()
    people: tuple[str, ...] = ()
    projects: tuple[str, ...] = ()
    wake_up: WakeUp = WakeUp()
    search: Search = Search()
    hooks: Hooks = Hooks()
    forgetting: Forgetting = Forgetting()
    llm: Llm = Llm()
    rules: tuple[Rule, ...] = ()
    timezone: str = ""
    refine: Refine = Refine()


Section = TypeVar("Section", bound=NamedTuple)


def load_settings(folder: Path) -> Settings:
    """The palace's settings. `$PALACE_MODEL` overrides the search model."""
    path = folder / SETTINGS_FILE
    settings = Settings()
    if text := read_edited(path):
        import tomllib  # deferred: start-up time

        try:
            settings = _fill(settings, tomllib.loads(text), "")
            if settings.timezone:
                named_zone(settings.timezone)
        except ValueError as error:
            raise PalaceError(f"{path}: {error}") from error
    if model := os.environ.get("PALACE_MODEL"):
        settings = settings._replace(search=Search(model))
    return settings


def _fill(defaults: Section, table: object, prefix: str) -> Section:
    if not isinstance(table, dict):
        raise ValueError(f"{prefix.rstrip('.')} must be a table")
    fields = {field.rstrip("_"): field for field in defaults._fields}
    for key in table:
        if key not in fields:
            raise ValueError(f"unknown setting {prefix}{key}; expected one of {', '.join(fields)}")
    values = {fields[key]: _value(getattr(defaults, fields[key]), table[key], prefix + key) for key in table}
    return defaults._replace(**values)


def _value(default: Any, given: object, name: str) -> Any:
    if hasattr(default, "_fields"):
        return _fill(default, given, f"{name}.")
    if name == "rules":
        rules = tuple(_fill(Rule(), rule, "rules.") for rule in (given if isinstance(given, list) else [given]))
        if not all((r.wing or r.room) and (r.words or r.title or r.source or r.group) for r in rules):
            raise ValueError("every rule needs a wing or a room, and one of words, title, source or group")
        return rules
    if isinstance(default, tuple):
        return tuple(_value("", item, name) for item in (given if isinstance(given, list) else [given]))
    if isinstance(default, str):
        if not isinstance(given, str):
            raise ValueError(f"{name} must be text in quotes, not {given!r}")
        return given
    whole = isinstance(default, int)
    if isinstance(given, bool) or not isinstance(given, int if whole else (int, float)) or given < 0:
        raise ValueError(f"{name} must be a {'whole ' if whole else ''}number, zero or more, not {given!r}")
    return given
