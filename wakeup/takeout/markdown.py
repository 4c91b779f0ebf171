"""The palace as a folder of linked Markdown notes, as Obsidian reads them.

Chat text is escaped, so that it shows as it was written: it can neither link, embed, load an image nor run as HTML.
"""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from unicodedata import normalize

from palace.formats.errors import PalaceError
from palace.formats.files import write_atomically
from palace.formats.ids import digest
from palace.formats.store.closets import Closet, all_closets
from palace.formats.store.core import Store
from palace.formats.store.drawers import Drawer, all_drawers
from palace.formats.text import one_line, printable
from palace.formats.times import iso_day
from palace.wakeup.takeout.lines import all_facts
from palace.wakeup.wake import wake_up

MANIFEST = ".palace-export.json"
"""Lists the notes written, so that the next export removes its own stale notes and no others."""

_UNSAFE_IN_NAMES = re.compile(r'[\\/:*?"<>|#^\[\]%`$]+')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_MARKUP = re.compile(r"[\\<\[`$^]|%(?=%)|~(?=~)|&(?=#?\w+;)|(?<!\S)#(?=[^\s#])")
_FENCE = re.compile(r"([^:]{1,60}: )?```([\w+#-]{0,20})")
_SCRIPTED = re.compile("dataview|query|js$|mermaid|base", re.IGNORECASE)


def export_markdown(store: Store, folder: Path, wing: str | None = None, room: str | None = None) -> int:
    """Write the notes into a new folder, an empty one or an earlier export. Returns how many there are."""
    earlier = _earlier_notes(folder)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(folder / MANIFEST, json.dumps(sorted(earlier)))
    written = set()
    with store.snapshot():
        for name, text in _Vault(store, wing, room).notes():
            path = folder / f"{name}.md"
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, text, durable=False)
            written.add(f"{name}.md")
    for path in folder.rglob("*.md"):
        if (name := normalize("NFC", path.relative_to(folder).as_posix())) in earlier and name not in written:
            path.unlink()
    write_atomically(folder / MANIFEST, json.dumps(sorted(written)))
    return len(written)


def _earlier_notes(folder: Path) -> set[str]:
    if not folder.exists() or not any(folder.iterdir()):
        return set()
    try:
        return set(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise PalaceError(f"{folder} holds other files. Name a new or empty folder, or an earlier export.") from error


class _Vault:
    def __init__(self, store: Store, wing: str | None, room: str | None) -> None:
        self._store, self._place = store, (wing, room)
        self._taken: set[str] = set()
        self._place_notes: dict[tuple[str, ...], str] = {}
        self._drawer_notes: dict[str, str] = {}
        self._rooms: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))

    def notes(self) -> Iterator[tuple[str, str]]:
        db = self._store.db
        summaries = _summaries(db)
        for key, drawers in groupby(all_drawers(db, *self._place), key=lambda drawer: drawer.conversation_id):
            yield self._conversation(list(drawers), summaries.get(key, ""))
        closets: dict[tuple[str, str], list[Closet]] = defaultdict(list)
        for closet in all_closets(db, *self._place):
            closets[closet.wing, closet.room].append(closet)
        for wing, rooms in self._rooms.items():
            links = [f"- {self._link(wing, room)} ({len(rooms[room])})" for room in sorted(rooms)]
            yield self._place_note(wing), _page(wing, "[[Palace]]", "\n".join(links))
            for room in rooms:
                yield self._place_note(wing, room), self._room(wing, room, closets[wing, room])
        yield "Facts", self._facts()
        wings = "\n".join(f"- {self._link(wing)}" for wing in sorted(self._rooms))
        wake = _escaped(wake_up(self._store, self._place[0]))
        yield "Palace", _page("Palace", "## Wake-up", wake, "## Wings", wings, "[[Facts]]")

    def _conversation(self, drawers: list[Drawer], summary: str) -> tuple[str, str]:
        first = drawers[0]
        day, title = iso_day(first.date), summary or first.title or "untitled"
        name = self._unique(f"conversations/{day[:7]}/{day} {_file_name(first.title or title)}", first.conversation_id)
        places = dict.fromkeys((drawer.wing, drawer.room) for drawer in drawers)
        for wing, room in places:
            self._rooms[wing][room].append(f"- {day} [[{name}|{_file_name(title, 100)}]]")
        self._drawer_notes.update((drawer.id, name) for drawer in drawers)
        head = {"id": first.conversation_id, "source": first.source, "date": day}
        properties = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in head.items())
        filed = " · ".join(f"{self._link(wing)} / {self._link(wing, room)}" for wing, room in places)
        return name, f"---\n{properties}---\n" + _page(first.title or title, filed, *_transcript(drawers))

    def _room(self, wing: str, room: str, closets: list[Closet]) -> str:
        others = [self._link(other, room, label=other) for other in sorted(self._rooms) if room in self._rooms[other]]
        parts = [self._link(wing), "In these wings: " + ", ".join(others) if len(others) > 1 else ""]
        parts.append("## Closets" if closets else "")
        for closet in reversed(closets):
            day = iso_day(closet.date)
            parts.append(f"**{day}, {closet.hall}** {self._cited(closet.drawer_ids)}\n{_escaped(closet.text)}")
        return _page(room, *parts, "## Conversations", "\n".join(reversed(self._rooms[wing][room])))

    def _facts(self) -> str:
        subjects: dict[str, list[str]] = defaultdict(list)
        for fact in all_facts(self._store.db, *self._place, self._store.now()):
            cited = self._cited([fact.drawer_id or ""])
            subjects[fact.subject].append(f"- {_escaped(one_line(fact.statement))} ({fact.period()}) {cited}".rstrip())
        sections = (f"## {_escaped(subject)}\n" + "\n".join(lines) for subject, lines in sorted(subjects.items()))
        return _page("Facts", "[[Palace]]", *sections)

    def _cited(self, drawers: Iterable[str]) -> str:
        return " ".join(f"[[{self._drawer_notes[key]}#{key}|↗]]" for key in drawers if key in self._drawer_notes)

    def _link(self, *place: str, label: str = "") -> str:
        return f"[[{self._place_note(*place)}|{_file_name(label or place[-1].replace('/', ' › '))}]]"

    def _place_note(self, *place: str) -> str:
        if place not in self._place_notes:
            path = "/".join(_file_name(part) for part in (place[0], *"".join(place[1:]).split("/")) if part)
            self._place_notes[place] = self._unique(f"wings/{path}", "/".join(place))
        return self._place_notes[place]

    def _unique(self, name: str, key: str) -> str:
        """Some file systems ignore case, so names differ by more than that."""
        if name.casefold() in self._taken:
            name = f"{name} {digest(key, size=4)}"
        self._taken.add(name.casefold())
        return name


def _summaries(db: sqlite3.Connection) -> dict[str, str]:
    return dict(db.execute("SELECT c.id, s.text FROM summaries s JOIN conversations c ON c.n = s.conversation"))


def _page(title: str, *parts: str) -> str:
    return "\n\n".join([f"# {_escaped(one_line(title))}", *filter(None, parts)]) + "\n"


def _file_name(text: str, limit: int = 50) -> str:
    name = one_line(_UNSAFE_IN_NAMES.sub(" ", normalize("NFC", text)), limit).strip(". ") or "untitled"
    return f"_{name}" if _WINDOWS_DEVICE.fullmatch(name) else name


def _escaped(text: str) -> str:
    return _escaped_part(text, fenced=False)[0]


def _escaped_part(text: str, fenced: bool) -> tuple[str, bool]:
    """Emphasis, lists and fenced code keep their look; what could reach outside the note is inert.

    A drawer may start or end inside fenced code, so that state goes in and comes out.
    """
    lines = ["````"] * fenced
    for line in printable(text).rstrip().split("\n"):
        fence = _FENCE.fullmatch(line.strip())
        if fence and not fenced:
            lines += [
                _MARKUP.sub(r"\\\g<0>", fence[1] or ""),
                "",
                "````" + ("" if _SCRIPTED.search(fence[2]) else fence[2]),
            ]
            fenced = True
        elif fence and not fence[1]:
            lines += ["````", ""]
            fenced = False
        elif fenced:
            lines.append(f"    {line}" if line.lstrip().startswith("````") else line)
        else:
            lines.append(_MARKUP.sub(r"\\\g<0>", line))
    return "\n".join(lines + ["````"] * fenced), fenced


def _transcript(drawers: list[Drawer]) -> Iterator[str]:
    fenced = False
    for drawer in drawers:
        continues = not drawer.text.startswith(tuple(f"{speaker}: " for speaker in drawer.speakers))
        text, fenced = _escaped_part(drawer.text, fenced and continues)
        yield f"###### {drawer.id}\n{text}"
