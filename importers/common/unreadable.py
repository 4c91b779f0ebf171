"""Exports that palace knows and cannot read. They are named, so that nobody takes them for mined."""

import re

from palace.importers.common.fields import Record, record_of, text_of
from palace.importers.common.limits import BadInput
from palace.importers.common.tree import File, Folder

_TAKEOUT = "a Gemini export from Google Takeout"
_GEMINI = re.compile(r"\b(?:Gemini|Bard)(?![a-z])")
"""Takeout translates the rest of the product's name."""


def check_name(file: File) -> None:
    if export := named_export(file):
        raise _refusal(export)


def check_record(record: Record) -> None:
    if ("products" in record and _GEMINI.search(text_of(record, "header"))) or "conversation_turns" in record:
        raise _refusal(_TAKEOUT)
    if "chunkedPrompt" in record:
        raise _refusal("a Google AI Studio prompt")
    if record.get("type") == "session.start" and "copilotVersion" in record_of(record, "data"):
        raise _refusal("a session of Copilot CLI")
    if text_of(record, "id").startswith("ses_") and "projectID" in record:
        raise _refusal("OpenCode's older storage", "; a current OpenCode moves it into opencode.db, which palace reads")


def named_export(file: File) -> str:
    """What the file is, if it is an export that only its name or place gives away."""
    if file.name.startswith("copilot-activity-history") and file.suffix == ".csv":
        return "a Microsoft Copilot export"
    if file.suffix == ".html" and _GEMINI.search(file.folder.name):
        return _TAKEOUT if file.name == "MyActivity.html" or "Takeout" in re.split(r"[/\\]", file.location) else ""
    return ""


def takeout_files(folder: Folder) -> list[File]:
    """Gemini's pages and JSON, if this is the top folder of a Takeout."""
    if folder.name != "Takeout":
        return []
    products = [inner for outer in folder.folders.values() for inner in (outer, *outer.folders.values())]
    places = [place for f in products if _GEMINI.search(f.name) for place in (f, *f.folders.values())]
    return [file for place in places for file in place.files.values() if file.suffix in (".html", ".json", ".txt")]


def _refusal(export: str, remedy: str = "") -> BadInput:
    return BadInput(f"this is {export}, which palace cannot read{remedy}")
