"""Every check of a palace in one list, and the repair of what palace can mend by itself."""

from pathlib import Path

from palace.formats.health import Check
from palace.formats.store.core import Store
from palace.install.health import hook_checks
from palace.pipeline.care import checks
from palace.pipeline.care.repair import Repair, repair
from palace.pipeline.derive import derive
from palace.pipeline.index.health import search_checks
from palace.pipeline.stage import Progress


def examine(folder: Path) -> list[Check]:
    """What needs an open palace is left out while the database or the settings are at fault."""
    found = [*checks.check_database(folder), checks.check_settings(folder)]
    if _are_sound(found):
        with Store(folder) as store:
            found += [*checks.check_template(store), checks.check_work(store), checks.check_keywords(store)]
            found += search_checks(store)
        found += checks.check_disk(folder)
    return [*found, checks.check_vocabulary(), *hook_checks(folder, Path.cwd())]


def mend(folder: Path, progress: Progress) -> Repair | None:
    """Salvage the database if it is damaged, and otherwise only finish what was cut short."""
    found = checks.check_database(folder)
    if any(check.remedy == checks.REPAIR for check in found):
        return repair(folder, progress)
    if not _are_sound([*found, checks.check_settings(folder)]):
        return None
    with Store(folder) as store:
        if _are_sound([checks.check_keywords(store)]):
            derive(store, progress, vectors=False)
            return None
    return repair(folder, progress)


def _are_sound(found: list[Check]) -> bool:
    return all(check.state == "ok" for check in found)
