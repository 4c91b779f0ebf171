"""The names that services give their files. They only guide the walk: content decides what a file is."""

import re

from palace.importers.common.repository import wing_of
from palace.importers.common.tree import File, Folder

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".zst")
PROSE_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".mdx", ".rst", ".org", ".adoc")

CONVERSATIONS_FILE = re.compile(r"conversations(-\d+)?\.json")
SLACK_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
SLACK_PEOPLE = ("org_users.json", "users.json")
SLACK_CHANNELS = ("channels.json", "groups.json", "dms.json", "mpims.json")

KEY_FILE = re.compile(
    r"\.env(\..*|rc)?|.*\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|asc|ovpn|tfvars|tfstate)"
    r"|id_(rsa|dsa|ecdsa|ed25519).*|\.?(netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|kubeconfig)"
    r"|\.?(credentials|secrets?)(\.(json|ya?ml|toml|ini|txt|csv))?|passwords?\.(txt|csv)"
    r"|.*(recovery|backup)[-_ ]?(codes?|keys?)([^a-z].*)?\.txt"
)

AGENT_HOMES = {
    ".claude": ("projects",),
    ".codex": ("sessions", "archived_sessions"),
    ".gemini": ("tmp",),
    ".dsh": ("sessions",),
    ".cursor": ("projects",),
    ".config": ("mempalace",),
}
"""The hidden folders that hold chats, with the only parts of them that are read."""

_CATCH_ALL = ("downloads", "desktop", "documents", "下载", "下載", "桌面", "文档", "文件")

_BESIDE_CHATGPT = (
    r"chat\.html|file[-_](?=[a-z]*[0-9A-Z])[0-9A-Za-z]{3,}.*|user-(?=[a-z]*[0-9A-Z])[0-9A-Za-z]{6,}"
    r"|dalle-generations|textdocs|[0-9a-f]{8}-[0-9a-f-]{27}"
    r"|(user|user_settings|export_manifest|message_feedback|model_comparisons|shared_conversations|group_chats"
    r"|library_files|conversation_asset_file_names|shopping|sora)\.json"
)
_BESIDE_SLACK = (
    r"(org_users|users|channels|groups|dms|mpims|integration_logs|canvases|lists|huddle_transcripts"
    r"|file_conversations|content_flags)\.json|__uploads|__avatars"
)
_BESIDE_CLAUDE_CODE = r"tool-results|agent-acompact-.*|agent-.*\.meta\.json|sessions-index\.json"
_BESIDE_GEMINI_CHATS = r"logs\.json|checkpoints?(-.*\.json)?|tool-outputs|shell_history"


def has_conversations(folder: Folder) -> bool:
    return any(map(CONVERSATIONS_FILE.fullmatch, folder.files))


def has_slack_listings(folder: Folder) -> bool:
    return any(name in folder.files for name in SLACK_CHANNELS)


def is_catch_all(folder: Folder) -> bool:
    """A home folder or the like, which a stray package.json does not make a project."""
    return folder.path is not None and (folder.name.lower() in _CATCH_ALL or not wing_of(folder.location))


def slack_listings(workspace: Folder | None) -> list[File]:
    """The files that name a workspace's people and channels. Enterprise Grid spreads them over its teams."""
    folders = [workspace] if workspace else []
    if workspace and (teams := workspace.parent) and teams.name == "teams" and teams.parent:
        folders.insert(0, teams.parent)
    elif workspace and "teams" in workspace.folders:
        folders[:0] = workspace.folders["teams"].folders.values()
    return [f.files[name] for f in folders for name in (*SLACK_PEOPLE, *SLACK_CHANNELS) if name in f.files]


def side_files(folder: Folder) -> re.Pattern[str]:
    """Matches the files and folders that lie beside this folder's chats, and are never opened."""
    patterns = {
        _BESIDE_CLAUDE_CODE: not has_slack_listings(folder),
        _BESIDE_CHATGPT: has_conversations(folder) or {"chat.html", "user.json"} <= folder.files.keys(),
        _BESIDE_SLACK: has_slack_listings(folder),
        _BESIDE_GEMINI_CHATS: "chats" in folder.folders,
        r"projects\.json": "tmp" in folder.folders and not has_conversations(folder),
    }
    return re.compile("|".join(pattern for pattern, applies in patterns.items() if applies))


def is_agent_memory(folder: Folder) -> bool:
    """Claude Code's notes, which lie beside its transcripts."""
    above = folder.parent if folder.name == "memory" else None
    return above is not None and (above.name.startswith("-") or any(name.endswith(".jsonl") for name in above.files))


def is_key_file(file: File) -> bool:
    return KEY_FILE.fullmatch(file.name.lower()) is not None
