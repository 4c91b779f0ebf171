"""The layout of a Slack export, and who and what its listings name."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from palace.formats.records import Failure, Item
from palace.importers.common.fields import Record, id_of, list_of, record_of, text_of
from palace.importers.common.json_items import read_items
from palace.importers.common.names import SLACK_CHANNELS, SLACK_PEOPLE, slack_listings
from palace.importers.common.outcomes import guarded
from palace.importers.common.tree import File, Folder, plain_name
from palace.importers.slack.markup import NamesById


class Channel(NamedTuple):
    id: str
    title: str
    name: str


def distinct_names(profiles: Mapping[str, Record]) -> dict[str, str]:
    """Each person's display name. Those who share one get their full names, and then their handles or ids as well."""
    names = {key: text_of(profile, "display_name", "real_name", "name").strip() for key, profile in profiles.items()}
    for key in _alike(names):
        names[key] = text_of(profiles[key], "real_name").strip() or names[key]
    for key in _alike(names):
        names[key] += f" ({text_of(profiles[key], 'name') or key})"
    for key in _alike(names):
        names[key] += f" {key}"
    return names


def _alike(names: Mapping[str, str]) -> list[str]:
    counts = Counter(name.casefold() for name in names.values())
    return [key for key, name in names.items() if name and counts[name.casefold()] > 1]


class Workspace:
    """The folder that holds the channels. Its listings are read once, for all of them."""

    def __init__(self, folder: Folder | None) -> None:
        self._files = slack_listings(folder)
        self._failures: list[Item] = []

    def take_failures(self) -> list[Item]:
        """What was wrong with the listings, once."""
        failures, self._failures = self._failures, []
        return failures

    @cached_property
    def profiles(self) -> dict[str, Record]:
        users = (user for file in self._files if file.name in SLACK_PEOPLE for user in self._records(file))
        return {
            id_of(user, "id"): {
                field: text_of(record_of(user, "profile"), field).strip() or text_of(user, field)
                for field in ("display_name", "real_name", "name")
            }
            for user in users
        }

    @cached_property
    def names(self) -> NamesById:
        channels = {id_of(entry, "id"): name for _, entry in self._listed if (name := text_of(entry, "name"))}
        return NamesById(distinct_names(self.profiles), channels)

    def channel(self, folder: str) -> Channel:
        listing, entry = self._by_folder.get(folder, ("", {}))
        key = id_of(entry, "id") or folder
        members = sorted(self.names.people.get(str(member), str(member)) for member in list_of(entry, "members"))
        if listing in ("dms.json", "mpims.json") and members:
            name = "DM " + ", ".join(members)
            return Channel(key, name, name)
        if folder.startswith("FC:") and folder.count(":") > 1:
            _, key, name = folder.split(":", 2)
            return Channel(key, name, name)
        return Channel(key, f"#{folder}", folder)

    @cached_property
    def _listed(self) -> list[tuple[str, Record]]:
        return [
            (file.name, entry) for file in self._files if file.name in SLACK_CHANNELS for entry in self._records(file)
        ]

    @cached_property
    def _by_folder(self) -> dict[str, tuple[str, Record]]:
        return {plain_name(id_of(entry, key)): (name, entry) for key in ("id", "name") for name, entry in self._listed}

    def _records(self, file: File) -> Iterator[Record]:
        for item in guarded(read_items(file, lambda record: "id" in record), file.location):
            if isinstance(item, Failure):
                self._failures.append(item)
            elif isinstance(item, dict):
                yield item
