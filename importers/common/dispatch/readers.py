"""Each kind of file's importer."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from palace.formats.records import Failure, Item
from palace.importers import copilot, cursor, dsh, gemini, opencode
from palace.importers.claude_code import transcripts
from palace.importers.codex import rollouts
from palace.importers.common import names
from palace.importers.common.dispatch import exports
from palace.importers.common.dispatch.kinds import Kind
from palace.importers.common.outcomes import BESIDE_AN_EXPORT, ResumePoint
from palace.importers.common.tree import File
from palace.importers.mempalace import drawers
from palace.importers.slack import channels
from palace.importers.slack.workspace import Workspace
from palace.importers.text.files import read_document, read_transcripts


def read_file(file: File, kind: Kind, position: ResumePoint) -> Iterable[Item]:
    match kind:
        case Kind.WEB_EXPORT:
            return exports.read_chats(file)
        case Kind.ACCOUNT:
            return exports.read_account(file)
        case Kind.MANIFEST:
            return _manifest(file)
        case Kind.SLACK:
            name = file.folder.name if names.SLACK_DAY.fullmatch(file.name) else Path(file.name).stem
            return channels.read_channel(name, [file], Workspace(file.folder.parent), file.location)
        case Kind.CLAUDE_CODE:
            return transcripts.read_transcript(file, position)
        case Kind.CODEX:
            return rollouts.read_rollout(file, position)
        case Kind.GEMINI:
            return gemini.read_session(file, position)
        case Kind.DSH:
            return dsh.read_session(file, position)
        case Kind.COPILOT:
            return copilot.read_session(file)
        case Kind.CURSOR:
            return cursor.read_transcript(file)
        case Kind.CURSOR_DATABASE:
            return cursor.read_database(file)
        case Kind.OPENCODE:
            return opencode.read_export(file)
        case Kind.OPENCODE_DATABASE:
            return opencode.read_database(file)
        case Kind.MEMPALACE:
            return drawers.read_file(file)
        case Kind.TRANSCRIPT:
            return read_transcripts(file)
        case _:
            return read_document(file, position, is_memory=names.is_agent_memory(file.folder))


def _manifest(file: File) -> Iterator[Item]:
    if any(name.startswith("conversations") for name in (*file.folder.files, *file.folder.folders)):
        yield BESIDE_AN_EXPORT
    else:
        yield Failure(file.location, "this only lists the parts of a claude.ai export; download them, and mine those")
