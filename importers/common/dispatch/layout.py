"""Telling what a folder is: an export, a Slack channel, a project, or just a place where such things lie."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from palace.importers.common import names
from palace.importers.common.client_folders import chat_parts
from palace.importers.common.dispatch.kinds import Kind
from palace.importers.common.dispatch.ledger import Ledger
from palace.importers.common.limits import FOLDER_DEPTH
from palace.importers.common.names import AGENT_HOMES, JSON_SUFFIXES, PROSE_SUFFIXES, is_key_file
from palace.importers.common.tree import File, Folder
from palace.importers.mempalace.files import is_palace
from palace.importers.project.files import has_manifest, is_code, is_installed, is_repository

_LOOSE = (Kind.OTHER, Kind.EMPTY, Kind.DOCUMENT, Kind.TRANSCRIPT, Kind.ZIP)
_AGENTS = (Kind.CLAUDE_CODE, Kind.CODEX, Kind.GEMINI, Kind.DSH, Kind.COPILOT, Kind.CURSOR, Kind.OPENCODE)
_CHATS = (Kind.WEB_EXPORT, Kind.EXPORT_ZIP, *_AGENTS)
_PROBED_DAYS = 5


class Layout:
    def __init__(self, ledger: Ledger, ignore: Path | None) -> None:
        self._ledger = ledger
        self._ignore = ignore.resolve() if ignore else None
        self._surveys: dict[Folder, Counter[str]] = {}

    def files(self, folder: Folder) -> list[File]:
        """Those that are neither hidden nor an export's side files."""
        is_side = names.side_files(folder).fullmatch
        wanted = (file for name, file in folder.files.items() if name[0] != "." and not is_side(name))
        return [] if folder.name in AGENT_HOMES else list(wanted)

    def folders(self, folder: Folder) -> Iterator[Folder]:
        is_side, only = names.side_files(folder).fullmatch, AGENT_HOMES.get(folder.name)
        for name, inner in folder.folders.items():
            is_wanted = name in only if only else name[0] != "." or name in (*AGENT_HOMES, ".mempalace")
            if is_wanted and not is_side(name) and not self.is_passed_over(inner):
                yield inner

    def is_passed_over(self, folder: Folder) -> bool:
        return (self._ignore is not None and folder.path == self._ignore) or is_installed(folder)

    def is_export(self, folder: Folder) -> bool:
        """Whether a service laid it out, so that the documents in it are uploads and not the user's notes."""
        return names.has_conversations(folder) or names.has_slack_listings(folder)

    def is_plain_export(self, folder: Folder) -> bool:
        """Whether both its names and their content say that it is one. Other folders' files are not opened."""
        shards = [file for name, file in folder.files.items() if names.CONVERSATIONS_FILE.fullmatch(name)]
        if shards and not any(map(is_code, self.files(folder))):
            return self._ledger.kind(shards[0]) == Kind.WEB_EXPORT
        return names.has_slack_listings(folder) and any(map(self.channel_days, folder.folders.values()))

    def export_parts(self, folder: Folder) -> list[File | Folder]:
        """The files of chats that lie directly in a folder, with their account's files; and its Slack channels."""
        kinds = {
            file: self._ledger.kind(file) for file in self.files(folder) if file.suffix in (*JSON_SUFFIXES, ".zip")
        }
        wanted = (*_CHATS, Kind.ACCOUNT) if Kind.WEB_EXPORT in kinds.values() else _CHATS
        channels = filter(self.channel_days, self.folders(folder)) if names.has_slack_listings(folder) else ()
        return [*(file for file, kind in kinds.items() if kind in wanted), *channels]

    def is_download(self, file: File) -> bool:
        """Whether it lies on disk among exports, as a font or a library does in a folder of downloads."""
        return file.folder.path is not None and self._survey(file.folder, 0)["exports"] > 0

    def channel_days(self, folder: Folder) -> list[File]:
        """The files of a Slack channel; none if the folder is something else."""
        days = [file for name, file in folder.files.items() if names.SLACK_DAY.fullmatch(name)]
        if not days or self._ledger.note(folder.location, Kind.SLACK) is not None:
            return days
        for day in days[:_PROBED_DAYS]:
            if isinstance(kind := self._ledger.kind(day), Kind) and kind not in _LOOSE:
                return days if kind == Kind.SLACK else []
        return days if folder.parent and names.has_slack_listings(folder.parent) else []

    def is_project(self, folder: Folder, *, in_export: bool) -> bool:
        if folder.name in AGENT_HOMES or names.is_agent_memory(folder):
            return False
        if self._is_marked(folder, 0):
            return True
        found = self._survey(folder, 0)
        if found["exports"] or (in_export and not is_repository(folder)):
            return False
        return found["code"] > found["chats"] or (found["documents"] > 0 and not found["chats"])

    def _is_marked(self, folder: Folder, depth: int) -> bool:
        """Whether it is plainly a project, so that any exports under it are only its test data."""
        if names.is_catch_all(folder):
            return False
        if has_manifest(folder):
            return True
        found = self._survey(folder, depth) if is_repository(folder) else Counter()
        return found["code"] + found["projects"] > 0

    def _holds_export(self, folder: Folder) -> bool:
        if is_palace(folder) or chat_parts(folder) or names.has_conversations(folder) or self.channel_days(folder):
            return True
        kinds = (self._ledger.kind(file) for file in self.files(folder) if file.suffix in JSON_SUFFIXES)
        return any(isinstance(kind, Kind) and kind not in _LOOSE for kind in kinds)

    def _survey(self, folder: Folder, depth: int) -> Counter[str]:
        """How much of each sort lies in and under a folder. A project inside it is left for its own turn."""
        if folder in self._surveys:
            return self._surveys[folder]
        found = self._surveys[folder] = Counter(exports=self._holds_export(folder))
        if (found["exports"] and not is_repository(folder)) or depth >= FOLDER_DEPTH:
            return found
        for file in self.files(folder):
            if is_code(file):
                found["code"] += 1
            elif file.suffix in (*PROSE_SUFFIXES, ".zip") and not is_key_file(file):
                kind = self._ledger.kind(file)
                found["documents"] += kind == Kind.DOCUMENT
                found["chats"] += kind in (Kind.TRANSCRIPT, Kind.ZIP)
                found["exports"] += kind == Kind.EXPORT_ZIP
        for inner in self.folders(folder):
            if inner.linked:
                found["chats"] += 1  # unknown, and a project would pass over it
            elif self._is_marked(inner, depth + 1):
                found["projects"] += 1
            else:
                found.update(self._survey(inner, depth + 1))
        return found
