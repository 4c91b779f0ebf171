"""What the last run saw, so that unchanged input is not opened again."""

import os
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property

from palace.formats.records import Checkpoint, Conversation, Failure, Item, Skipped, Unchanged
from palace.importers.common.dispatch.kinds import Kind
from palace.importers.common.outcomes import BESIDE_AN_EXPORT, UNRECOGNISED, ResumePoint, explain, guarded
from palace.importers.common.tree import File

READING_VERSION = 2
"""Raised whenever the importers read the same input differently, so that the next `mine` opens all of it again."""

_READ_NOW = f"v{READING_VERSION} "
_NO_CHATS = (UNRECOGNISED.reason, BESIDE_AN_EXPORT.reason, "binary file", "key file", "data file", "generated file")


def is_finding(item: Item) -> bool:
    """Whether the item shows that there was something to mine, even if it was empty or broken."""
    return not isinstance(item, Checkpoint) and not (isinstance(item, Skipped) and item.reason in _NO_CHATS)


def to_read_again(checkpoint: Checkpoint) -> Checkpoint:
    """One that matches nothing and resumes nothing, but keeps the ids that a document or project was given."""
    resumes = checkpoint.cursor.partition(" ")[2].startswith(
        "["
    )  # a transcript's place, as `sessions.resumed` notes it
    return Checkpoint(checkpoint.location, "", "" if resumes else checkpoint.cursor, checkpoint.conversations)


def _stamped(fingerprint: str) -> str:
    return fingerprint and _READ_NOW + fingerprint


class Ledger:
    """A checkpoint's cursor is the input's kind, a space, and its importer's own note."""

    def __init__(self, seen: Mapping[str, Checkpoint], *, keeps: bool = True) -> None:
        self._seen = {
            location: saved if saved.fingerprint.startswith(_READ_NOW) else to_read_again(saved)
            for location, saved in seen.items()
        }
        self._keeps = keeps
        self._kinds: dict[str, Kind | Failure] = {}

    def kind(self, file: File) -> Kind | Failure:
        if file.location not in self._kinds:
            self._kinds[file.location] = self._remembered_kind(file) or _recognised(file)
        return self._kinds[file.location]

    def _remembered_kind(self, file: File) -> Kind | None:
        saved = self._seen.get(file.location)
        name = saved.cursor.partition(" ")[0] if saved and saved.fingerprint == _stamped(file.fingerprint) else ""
        return Kind(name) if name in tuple(Kind) and name != Kind.PROJECT else None

    def known_kind(self, file: File, otherwise: Kind) -> Kind:
        """The file's kind if it has been looked at in this run."""
        kind = self._kinds.get(file.location)
        return kind if isinstance(kind, Kind) else otherwise

    def note(self, location: str, kind: Kind) -> str | None:
        """The importer's note, or None if the last run did not see this kind there."""
        saved = self._seen.get(location)
        name, _, note = saved.cursor.partition(" ") if saved else ("", "", "")
        return note if name == kind else None

    def mined_under(self, folder: str) -> Iterator[tuple[str, Kind, str]]:
        """The location, kind and note of each input under `folder` that held a conversation."""
        inside = os.path.join(folder, "")
        first, end = (bisect_left(self._locations, bound) for bound in (inside, inside + "\U0010ffff"))
        for location in self._locations[first:end]:
            name, _, note = self._seen[location].cursor.partition(" ")
            if self._seen[location].conversations > 0 and name in tuple(Kind):
                yield location, Kind(name), note

    @cached_property
    def _locations(self) -> list[str]:
        return sorted(self._seen)

    def keep(self, location: str, fingerprint: str, kind: Kind, note: str = "") -> Iterator[Item]:
        """A checkpoint for what holds no conversation."""
        checkpoint = Checkpoint(location, _stamped(fingerprint), f"{kind} {note}")
        if self._keeps and self._seen.get(location) != checkpoint:
            yield checkpoint

    def unit(
        self,
        location: str,
        fingerprint: str,
        kind: Kind,
        read: Callable[[ResumePoint], Iterable[Item]],
        *,
        counted: bool = True,
    ) -> Iterator[Item]:
        """What `read` gives and then a checkpoint, unless the input is as it was."""
        saved, fingerprint = self._seen.get(location), _stamped(fingerprint)
        if saved and saved.fingerprint == fingerprint and saved.cursor.startswith(f"{kind} "):
            if saved.conversations >= 0:
                yield Unchanged(saved.conversations)
            return
        cursor, count, found = ResumePoint(self.note(location, kind) or ""), 0, False
        for item in guarded(_started(read, cursor), location):
            count += isinstance(item, Conversation) and bool(item.messages or item.traces)
            found = found or is_finding(item)
            yield item
        if self._keeps:
            yield Checkpoint(location, fingerprint, f"{kind} {cursor.text}", count if found and counted else -1)

    def fail(self, failure: Failure) -> Iterator[Item]:
        """The checkpoint is never saved. It only keeps the failure from being counted against the next input."""
        yield failure
        if self._keeps:
            yield Checkpoint(failure.location, "")


def _started(read: Callable[[ResumePoint], Iterable[Item]], cursor: ResumePoint) -> Iterator[Item]:
    yield from read(cursor)


def _recognised(file: File) -> Kind | Failure:
    from palace.importers.common.dispatch.recognising import (
        recognise,  # deferred: a run with nothing new loads no importer
    )

    try:
        return recognise(file)
    except Exception as error:  # whatever one file does, the others are still read
        return Failure(file.location, explain(error))
