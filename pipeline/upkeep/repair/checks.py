"""The checks of `palace doctor` that concern the palace's own folder. None of them writes or downloads."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from palace.formats.errors import PalaceError
from palace.formats.files import read_edited
from palace.formats.health import Check
from palace.formats.settings import IDENTITY_FILE, SETTINGS_FILE, load_settings
from palace.formats.store.core import DATABASE, SETTLED, Store
from palace.formats.store.versions import APPLICATION_ID, EMPTIED_REMEDY, FORMAT_VERSION, check_sqlite, is_emptied
from palace.formats.text import one_line
from palace.formats.tokens import ENCODING, has_vocabulary, vocabulary_path
from palace.pipeline.record.erasing import SET_ASIDE, is_erasing
from palace.pipeline.upkeep.forget.scrubbing import survey
from palace.pipeline.upkeep.repair.integrity import find_damage, is_passing
from palace.wakeup.template import template_path

REPAIR = (
    "Run `palace doctor --repair`, which saves all that can be read; or go back with `palace restore BACKUP --yes`."
)
_MEND = "Run `palace doctor --repair`."
SECRETS = "secrets"
_MOST_PLACES = 5
_LEAST_FREE_BYTES = 50_000_000


def check_library() -> Check:
    try:
        check_sqlite()
    except PalaceError as error:
        detail, _, remedy = str(error).partition(". ")
        return Check("sqlite", "fault", detail, remedy)
    return Check("sqlite", "ok", f"{sqlite3.sqlite_version}, with FTS5")


def check_settings(folder: Path) -> Check:
    try:
        load_settings(folder)
        read_edited(folder / IDENTITY_FILE)
    except (PalaceError, OSError) as error:
        return Check("settings", "fault", str(error), "Mend that file, or move it away to use the defaults.")
    return Check("settings", "ok", str(folder / SETTINGS_FILE) if (folder / SETTINGS_FILE).exists() else "the defaults")


def check_database(folder: Path) -> list[Check]:
    """The file and its format. It is opened apart from `Store`, which would upgrade it and needs sound settings."""
    path = folder / DATABASE
    if not path.exists():
        remedy = "Start one with `palace mine EXPORT`, bring one back with `palace restore BACKUP`, or give --palace."
        return [Check("store", "fault", f"there is no palace in {folder}", remedy)]
    if not os.access(path, os.R_OK | os.W_OK) or not os.access(folder, os.W_OK):
        return [Check("store", "fault", f"{path} cannot be read and written", f"Make {folder} and its files your own.")]
    if is_emptied(path):
        return [Check("store", "fault", f"{path} has been emptied", EMPTIED_REMEDY)]
    db = sqlite3.connect(path, isolation_level=None, timeout=30)
    try:
        db.execute("BEGIN")
        return list(_check_open_database(db, path))
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if is_passing(error):
            return [
                Check("store", "fault", f"{path}: {error}", "Close other programs that use it, or free disk space.")
            ]
        return [Check("store", "fault", f"{path} is damaged: {one_line(str(error), 200)}", REPAIR)]
    finally:
        db.close()


def _check_open_database(db: sqlite3.Connection, path: Path) -> Iterator[Check]:
    version, application = db.execute("SELECT * FROM pragma_user_version, pragma_application_id").fetchone()
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    if application == APPLICATION_ID and version > FORMAT_VERSION:
        detail = f"version {version}, and this release reads up to {FORMAT_VERSION}"
        yield Check("format", "fault", detail, "Upgrade palace. The palace has not been touched.")
    elif not tables:
        yield Check("store", "fault", f"{path} has been emptied", EMPTIED_REMEDY.replace("BACKUP", "BACKUP --yes"))
    elif application != APPLICATION_ID and not {"conversations", "messages", "checkpoints"} <= tables:
        yield Check("store", "fault", f"{path} is another program's database", "Choose another folder with --palace.")
    elif application != APPLICATION_ID or version < 1:
        yield Check("store", "fault", f"{path} is damaged: its header is garbled", REPAIR)
    elif version < FORMAT_VERSION:
        yield Check(
            "format", "warning", f"version {version}", "Any other command upgrades it, such as `palace status`."
        )
        yield _check_secrets(db)
    elif damage := find_damage(db):
        yield Check("store", "fault", f"{path} is damaged: {damage}", REPAIR)
    else:
        (count,) = db.execute("SELECT count(*) FROM conversations").fetchone()
        yield Check("store", "ok", f"{path}, {path.stat().st_size / 1e6:,.1f} MB, conversations: {count:,}")
        yield Check("format", "ok", f"version {version}")
        yield _check_secrets(db)


def _check_secrets(db: sqlite3.Connection) -> Check:
    """It says where they are and of what kind, but never what they are."""
    kinds, places = survey(db)
    if not kinds:
        return Check(SECRETS, "ok", "none is stored that the redactor knows")
    counts = ", ".join(f"{kind}: {count:,}" for kind, count in kinds.most_common())
    where = one_line(", ".join(places[:_MOST_PLACES])) + ", …" * (len(places) > _MOST_PLACES)
    remedy = f"Run `palace doctor --repair`, which erases them for good, with any copies under {SET_ASIDE}/."
    return Check(SECRETS, "fault", f"secrets or private text are stored ({counts}), in {where}", remedy)


def check_disk(folder: Path) -> Iterator[Check]:
    """Only what is worth saying."""
    free, size = shutil.disk_usage(folder).free, (folder / DATABASE).stat().st_size
    if free < max(_LEAST_FREE_BYTES, size):
        remedy = "Free some space: forgetting and freezing need as much again as the database takes."
        yield Check("disk", "warning", f"only {free / 1e6:,.0f} MB are free", remedy)
    if any((folder / SET_ASIDE).glob("*")):
        detail = f"{folder / SET_ASIDE} holds what a restore or repair replaced"
        yield Check("disk", "warning", detail, "Delete that folder once you are sure that you do not need it.")


def check_work(store: Store) -> Check:
    if is_erasing(store):
        return Check("work", "fault", "a forget was cut short, so its text is still on the disk", _MEND)
    (waiting,) = store.db.execute("SELECT count(*) FROM conversations WHERE state < ?", (SETTLED,)).fetchone()
    if waiting:
        detail = (
            f"conversations not yet filed: {waiting:,}; a run is going on, was cut short, or is due after an upgrade"
        )
        return Check("work", "warning", detail, _MEND)
    return Check("work", "ok", "nothing is unfinished")


def check_keywords(store: Store) -> Check:
    """The index is read from end to end, which SQLite's own check does not do."""
    try:
        with store.snapshot() as db:
            (indexed,) = db.execute("SELECT count(DISTINCT doc) FROM drawer_terms").fetchone()
            rows = db.execute(
                "SELECT s.drawer IS NULL OR w.rowid IS NULL FROM drawers d JOIN conversations c ON c.n = d.conversation"
                " LEFT JOIN drawer_sizes s ON s.drawer = d.n LEFT JOIN drawer_words w ON w.rowid = d.n"
                " WHERE c.state = ?",
                (SETTLED,),
            ).fetchall()
    except sqlite3.DatabaseError as error:
        return Check("keywords", "fault", f"the index is damaged: {error}", _MEND)
    missing = sum(absent for (absent,) in rows) or (len(rows) - indexed if indexed < len(rows) // 2 else 0)
    if missing:
        return Check("keywords", "fault", f"the index lacks {missing:,} of {len(rows):,} drawers", _MEND)
    return Check("keywords", "ok", f"drawers indexed: {len(rows):,}")


def check_template(store: Store) -> Iterator[Check]:
    """Only a template of the user's own is checked."""
    if store.settings.wake_up.template:
        import jinja2  # deferred: start-up time

        path, remedy = template_path(store), f"Mend it, or take `template` out of {SETTINGS_FILE}."
        try:
            if (text := read_edited(path)) is None:
                raise PalaceError("no such file")
            jinja2.Environment().parse(text)
            yield Check("template", "ok", str(path))
        except (PalaceError, OSError, jinja2.TemplateError) as error:
            yield Check("template", "fault", f"{path}: {error}", remedy)


def check_vocabulary() -> Check:
    path = vocabulary_path()
    if has_vocabulary():
        return Check("vocabulary", "ok", f"{ENCODING}, in {path.parent}")
    detail = (
        f"{ENCODING} is {'damaged' if path.exists() else 'not yet'} in {path.parent}, so token counts are estimates"
    )
    return Check(
        "vocabulary", "warning", detail, "Run `palace rebuild` while online, or set TIKTOKEN_CACHE_DIR to a copy."
    )
