"""Telling what a file is from its content."""

import re
from collections.abc import Callable, Iterable
from itertools import islice

from palace.formats.records import Failure
from palace.importers import copilot, cursor, dsh, gemini, grok, opencode
from palace.importers.claude_ai import account
from palace.importers.claude_code import transcripts
from palace.importers.codex import rollouts
from palace.importers.common import unreadable
from palace.importers.common.client_folders import DATABASE_FILE
from palace.importers.common.databases import opened_database, table_names
from palace.importers.common.decoding import decode, read_head, read_text
from palace.importers.common.dispatch import exports
from palace.importers.common.dispatch.kinds import Kind
from palace.importers.common.fields import Record
from palace.importers.common.json_items import read_items
from palace.importers.common.json_lines import Lines
from palace.importers.common.limits import BadInput
from palace.importers.common.names import CONVERSATIONS_FILE, JSON_SUFFIXES, PROSE_SUFFIXES
from palace.importers.common.tree import File
from palace.importers.slack import channels
from palace.importers.text.files import is_transcript

_RECOGNISERS: dict[Kind, Callable[[Record], bool]] = {
    Kind.WEB_EXPORT: exports.recognises,
    Kind.ACCOUNT: account.recognises,
    Kind.MANIFEST: account.is_manifest,
    Kind.SLACK: channels.recognises,
    Kind.CLAUDE_CODE: transcripts.recognises,
    Kind.CODEX: rollouts.recognises,
    Kind.GEMINI: gemini.recognises,
    Kind.DSH: dsh.recognises,
    Kind.COPILOT: copilot.recognises,
    Kind.CURSOR: cursor.recognises,
    Kind.OPENCODE: opencode.recognises,
}
_PROBED = 200
_JSON_START = re.compile(r'[\s\[]*\{\s*["}]|\s*\[\s*(?:\]\s*$|\[\s*\[|"[^"\n]*"\s*[,\]])')
_EXPORT_MEMBER = re.compile(
    r"(?:(?:conversations(?:-\d{1,9})?|\d{4}-\d\d-\d\d|prod-grok-backend|chat_sessions/[^/]+)\.json|\.jsonl|\.zip)$"
)
_EXPORT_KEY = re.compile(r'"(?:mapping|chat_messages|parentUuid|thread_ts|payload)" ?:')
_MESSAGE_KEY = re.compile(rf'{_EXPORT_KEY.pattern}|"(?:ts|sessionId)" ?:')
_COMMENT = re.compile(r"(?:^|[,{\[]) {0,80}\t{0,20}/[/*]", re.MULTILINE)
_WEB_PAGE = re.compile(r"\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)
_MEDIA = re.compile(
    r"\.(png|jpe?g|gif|webp|heic|svg|ico|bmp|tiff?|wav|mp[34]|m4a|ogg|webm|mov|pdf|docx?|xlsx?|pptx?|od[tsp]|epub|jar"
    r"|whl|apk|dat|bin|exe|dmg|iso|html?|csv|tsv|crdownload|part|download)"
)


def recognise(file: File) -> Kind:
    """Raises BadInput for a file that should be JSON and is not, and for an export that palace cannot read."""
    unreadable.check_name(file)
    if _MEDIA.fullmatch(file.suffix):
        return Kind.OTHER
    head = read_head(file, 16_384)
    if head.startswith(b"PK\x03\x04") or file.suffix == ".zip":
        return _zip_kind(file)
    if DATABASE_FILE.fullmatch(file.name) or (head.startswith(b"SQLite format 3") and file.suffix in (".db", ".vscdb")):
        return _database_kind(file)
    opening = decode(head)
    if opening is not None and not opening.strip() and len(head) < 16_384:
        if CONVERSATIONS_FILE.fullmatch(file.name):
            raise BadInput("the file is empty; download or copy it again")
        return Kind.EMPTY
    if file.suffix in JSON_SUFFIXES or (opening and _JSON_START.match(opening)):
        return _json_kind(file, opening or "")
    if opening is None or _WEB_PAGE.match(opening) or file.suffix not in (*PROSE_SUFFIXES, ".log", ""):
        return Kind.OTHER
    if _EXPORT_KEY.search(opening) and opening.count('":') * 100 > len(opening):
        raise BadInput("it holds JSON with other text around it; give the export as it was downloaded")
    if (whole := read_text(file)) and is_transcript(whole):
        return Kind.TRANSCRIPT
    return Kind.DOCUMENT if whole and file.suffix != ".log" and '\n{"' not in opening[:2000] else Kind.OTHER


def _zip_kind(file: File) -> Kind:
    """An export's zip shows that the folder it lies in is not a project. Any zip is read in the same way."""
    if file.folder.path is None:
        return Kind.ZIP
    from palace.importers.common.zips import member_names  # deferred: start-up time

    if any(map(_EXPORT_MEMBER.search, member_names(file))):
        return Kind.EXPORT_ZIP
    return Kind.ZIP if file.suffix in (".zip", "") else Kind.OTHER  # many programs save their own files as zips


def _database_kind(file: File) -> Kind:
    try:
        with opened_database(file) as db:
            tables = table_names(db)
    except BadInput:
        if DATABASE_FILE.fullmatch(file.name):
            raise
        return Kind.OTHER
    if cursor.TABLE in tables:
        return Kind.CURSOR_DATABASE
    return Kind.OPENCODE_DATABASE if opencode.has_tables(tables) else Kind.OTHER


def _json_kind(file: File, opening: str) -> Kind:
    if grok.is_export(file):  # it is one object, which may be too large to parse whole
        return Kind.WEB_EXPORT
    first = opening.lstrip().partition("\n")[0].rstrip()
    is_lines = ".jsonl" in file.name or (first.startswith("{") and first.endswith("}"))
    if is_lines and (kind := _first_kind(islice(Lines(file), _PROBED))):
        return kind
    damage: list[Failure] = []
    count = 0
    for item in islice(read_items(file, lambda record: bool(_first_kind([record]))), _PROBED):
        count += 1
        if isinstance(item, Failure):
            damage.append(item)
        elif isinstance(item, dict) and (kind := _first_kind([item])):
            return kind
        elif isinstance(item, dict):
            unreadable.check_record(item)
    is_settings = _COMMENT.search(opening) and not _MESSAGE_KEY.search(opening)  # JSON with comments
    if damage and not is_settings:
        raise BadInput(damage[0].cause)
    if count and CONVERSATIONS_FILE.fullmatch(file.name):
        raise BadInput("expected ChatGPT or claude.ai conversations, which have `mapping` or `chat_messages`")
    return Kind.OTHER if count else Kind.EMPTY


def _first_kind(records: Iterable[Record]) -> Kind | None:
    return next((kind for record in records for kind, recognises in _RECOGNISERS.items() if recognises(record)), None)
