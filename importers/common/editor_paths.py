"""Files as VS Code and the editors built on it name them."""

import re
from urllib.parse import unquote, urlsplit

from palace.importers.common.fields import text_of

_DRIVE = re.compile(r"^/(?=[A-Za-z]:)")


def path_of(uri: object) -> str:
    """The path in a URI, which may be text, an object of its parts, or a location that has one."""
    if isinstance(uri, dict):
        return path_of(uri["uri"]) if "uri" in uri else _DRIVE.sub("", text_of(uri, "fsPath", "path"))
    try:
        return _DRIVE.sub("", unquote(urlsplit(uri).path)) if isinstance(uri, str) else ""
    except ValueError:
        return ""


def base_name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]
