"""Values from parsed JSON. No service publishes a schema, so a field of another type counts as absent."""

import json
from datetime import UTC, datetime
from typing import Any

Record = dict[str, Any]

_LATEST = 32_503_680_000
"""The year 3000 in seconds. A larger stamp is in milliseconds."""


def text_of(record: Record, *keys: str) -> str:
    """The first of these fields that holds some text."""
    for key in keys:
        if isinstance(value := record.get(key), str) and value:
            return value
    return ""


def id_of(record: Record, *keys: str) -> str:
    for key in keys:
        if type(value := record.get(key)) in (str, int, float) and value != "":
            return str(value)
    return ""


def record_of(record: Record, key: str) -> Record:
    return value if isinstance(value := record.get(key), dict) else {}


def list_of(record: Record, key: str) -> list[Any]:
    return value if isinstance(value := record.get(key), list) else []


def records_of(record: Record, key: str) -> list[Record]:
    return [value for value in list_of(record, key) if isinstance(value, dict)]


def time_of(record: Record, *keys: str) -> datetime | None:
    """The first of these fields that holds a time: ISO 8601 (UTC if it has no zone), or seconds since 1970."""
    for key in keys:
        if (value := record.get(key)) and (moment := _moment(value)):
            return moment
    return None


def _moment(value: object) -> datetime | None:
    try:
        if isinstance(value, str) and "-" in value:
            moment = datetime.fromisoformat(value.strip())
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
            return moment if 0 < moment.timestamp() < _LATEST else None
        if isinstance(value, str | int | float) and 1 < (seconds := float(value)) < _LATEST * 1000:
            return datetime.fromtimestamp(seconds if seconds < _LATEST else seconds / 1000, UTC)
    except (ValueError, OverflowError, OSError):
        return None
    return None


def parsed(value: object) -> object:
    """The object, or list of objects, that a string holds as JSON. Any other value is returned as it is."""
    if isinstance(value, str) and value.lstrip("[ \n").startswith("{"):
        try:
            return json.loads(value, strict=False)
        except (ValueError, RecursionError):
            return value
    return value


def paragraphs(parts: list[str]) -> str:
    """The parts that are not blank, with an empty line between them."""
    return "\n\n".join(part for part in parts if part and not part.isspace())
