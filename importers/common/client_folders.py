"""Folders in which a program keeps chats among caches, logs, uploads and credentials."""

import re
from collections.abc import Iterable

from palace.formats.records import Skipped
from palace.importers.common.tree import File, Folder
from palace.importers.common.unreadable import takeout_files

Part = File | Folder | Skipped

DATABASE_FILE = re.compile(r"opencode(-[\w.-]+)?\.db|state\.vscdb")
GROK_FILE, GROK_UPLOADS = "prod-grok-backend.json", "prod-mc-asset-server"
CURSOR_TRANSCRIPTS = "agent-transcripts"


def chat_parts(folder: Folder) -> list[Part] | None:
    """The only parts of the folder that are read, or None if it is no such folder."""
    if ".git" in folder.folders or ".git" in folder.files:
        return None
    for find in (_editor_parts, _cursor_parts, _opencode_parts, _export_parts):
        if (parts := find(folder)) is not None:
            return parts
    return None


def _inside(folders: Iterable[Folder], *names: str) -> list[Part]:
    return [folder.folders[name] for folder in folders for name in names if name in folder.folders]


def _editor_parts(folder: Folder) -> list[Part] | None:
    """VS Code, and Cursor, which is built on it."""
    user = folder.folders.get("User", folder)
    if user.name == "User" and (parts := _inside([user], "globalStorage", "workspaceStorage")):
        return parts
    if folder.name == "workspaceStorage":
        return _inside(folder.folders.values(), "chatSessions")
    if folder.name == "globalStorage":
        return [*_databases(folder), *_inside([folder], "emptyWindowChatSessions")]
    return _inside([folder], "chatSessions") or None if "workspace.json" in folder.files else None


def _cursor_parts(folder: Folder) -> list[Part] | None:
    if folder.name == ".cursor":
        return _inside([folder], "projects")
    if folder.name == "projects" and folder.parent:
        if folder.parent.name == ".cursor" or any(map(_is_cursor_project, folder.folders.values())):
            return _inside(folder.folders.values(), CURSOR_TRANSCRIPTS)
    elif _is_cursor_project(folder):
        return _inside([folder], CURSOR_TRANSCRIPTS)
    elif folder.name == CURSOR_TRANSCRIPTS and folder.parent and _is_cursor_project(folder.parent):
        # The text form does not mark where injected context ends, and the database holds the same chats.
        files = [f if f.suffix == ".jsonl" else Skipped("Cursor transcript as text") for f in folder.files.values()]
        return [*files, *folder.folders.values()]
    return None


def _is_cursor_project(folder: Folder) -> bool:
    """Its name is a path with dashes for slashes."""
    is_placed = "-" in folder.name and folder.parent is not None and folder.parent.name == "projects"
    return is_placed and CURSOR_TRANSCRIPTS in folder.folders and ".git" not in folder.folders


def _opencode_parts(folder: Folder) -> list[Part] | None:
    if folder.name != "opencode":
        return None
    storage = folder.folders.get("storage")
    projects = storage.folders["session"].folders.values() if storage and "session" in storage.folders else ()
    older: list[Part] = [file for project in projects for file in project.files.values()]
    return _databases(folder) or older[:1] or None  # one file is enough to name the older layout


def _databases(folder: Folder) -> list[Part]:
    return [file for name, file in folder.files.items() if DATABASE_FILE.fullmatch(name)]


def _export_parts(folder: Folder) -> list[Part] | None:
    """Grok's, DeepSeek's and Google's exports, less their uploads and account files."""
    if GROK_FILE in folder.files and any(name.startswith("prod-mc-") for name in (*folder.files, *folder.folders)):
        entries: list[File | Folder] = [*folder.files.values(), *folder.folders.values()]
        return [entry for entry in entries if not entry.name.startswith(("prod-mc-", "."))]
    if folder.name == "chat_sessions" and any(name.endswith("_files") for name in folder.folders):
        return [*folder.files.values(), Skipped("folder of uploads", len(folder.folders))]
    return [*takeout_files(folder)] or None
