"""What a file can turn out to be."""

from enum import StrEnum


class Kind(StrEnum):
    """Checkpoints keep these values, so that an unchanged file is not opened to tell them."""

    WEB_EXPORT = "chats"
    ACCOUNT = "account"
    MANIFEST = "manifest"
    SLACK = "slack"
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    GEMINI = "gemini"
    DSH = "dsh"
    COPILOT = "copilot"
    CURSOR = "cursor"
    CURSOR_DATABASE = "cursor-database"
    OPENCODE = "opencode"
    OPENCODE_DATABASE = "opencode-database"
    MEMPALACE = "mempalace"
    TRANSCRIPT = "transcript"
    DOCUMENT = "document"
    PROJECT = "project"
    ZIP = "zip"
    EXPORT_ZIP = "export-zip"
    EMPTY = "empty"
    OTHER = "other"
