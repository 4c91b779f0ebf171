"""ChatGPT's citation markers and canvas fences, resolved to plain text."""

import json
import re
from collections.abc import Iterable, Mapping

from palace.importers.common.fields import Record, text_of

_MARKER = re.compile("( ?)\ue200([^\ue200\ue201]*)\ue201")
_LEFT_OVER = re.compile("\ue200[a-z_]*(?:\ue202\\w*)*|[\ue201-\ue206]", re.ASCII)
_OLD_CITATION = re.compile("\u200b?【[^【】†\n]*†[^【】\n]*】\u200b?")
_WRITING = re.compile(r":::writing\{(?:[^\"}]|\"[^\"]*\")*+\}[ \t]*|:::writing\{.*\}[ \t]*$")
_CITATIONS = ("cite", "filecite", "navlist", "i", "image_group", "memcite")
"""These markers stand beside a sentence. Any other may stand for some of its words."""


def plain_reply(text: str, references: Iterable[Record] = ()) -> str:
    if not text.isascii():
        if "\ue200" in text or "\ue203" in text or "\ue204" in text:
            alts = {text_of(reference, "matched_text"): text_of(reference, "alt") for reference in references}
            text = _LEFT_OVER.sub("", _MARKER.sub(lambda marker: _resolve(marker, alts), text))
        if "†" in text:
            text = _OLD_CITATION.sub("", text)
    return _without_fences(text) if ":::writing{" in text else text


def _resolve(marker: re.Match[str], alts: Mapping[str, str]) -> str:
    kind, _, arguments = marker[2].partition("\ue202")
    if kind.endswith("entity"):
        try:
            match json.loads(arguments):
                case [_, str(name), *_]:
                    return marker[1] + name
        except (ValueError, RecursionError):
            pass
    if kind not in _CITATIONS and (alt := alts.get(marker[0].lstrip(" "))):
        return marker[1] + alt
    if kind in ("url", "link_title", "video") and (label := arguments.partition("\ue202")[0]):
        return marker[1] + label
    return marker[1] if marker.string[marker.end() : marker.end() + 1].isalnum() else ""


def _without_fences(text: str) -> str:
    """A fence has a line to itself, or shares one with the body."""
    lines, inside = [], False
    for line in text.split("\n"):
        body = line
        if opening := _WRITING.match(line):
            body, inside = line[opening.end() :], True
        if inside and body.rstrip().endswith(":::"):
            body, inside = body.rstrip().removesuffix(":::").rstrip(), False
        if body or not line:
            lines.append(body)
    return "\n".join(lines)
