"""The layout of a Slack export, and who and what its listings name."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from palace.formats.records import Failure, Item
from palace.importers.fields import Record, id_of, list_of, record_of, text_of
from palace.importers.json_items import read_items
from palace.importers.names import SLACK_CHANNELS, SLACK_PEOPLE, slack_listings
from palace.importers.outcomes import guarded
from palace.importers.slack_markup import Names
from palace.importers.tree import File, Folder, plain_name


class Channel(NamedTuple):
    id: str
    title: str
    name: str


def person_name(profile: Record) -> str:
    return text_of(profile, "display_name", "real_name", "name").strip()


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
    def names(self) -> Names:
        people = {
            id_of(user, "id"): text_of(record_of(user, "profile"), "display_name", "real_name").strip()
            or person_name(user)
            for file in self._files
            if file.name in SLACK_PEOPLE
            for user in self._records(file)
        }
        return Names(
            people, {id_of(entry, "id"): name for _, entry in self._listed if (name := text_of(entry, "name"))}
        )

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
