"""Every check of a palace in one list, and the repair of what palace can mend by itself."""

from pathlib import Path

from palace.formats.health import Check
from palace.formats.store.core import Store
from palace.install.health import hook_checks
from palace.pipeline.index.health import search_checks
from palace.pipeline.mine import derive
from palace.pipeline.runner.stage import Progress
from palace.pipeline.upkeep.forget.forget import scrub
from palace.pipeline.upkeep.repair import checks
from palace.pipeline.upkeep.repair.repair import Repair, repair


def examine(folder: Path) -> list[Check]:
    """What needs an open palace is left out while SQLite, the database or the settings are at fault."""
    found = _first_checks(folder)
    if all(check.state == "ok" for check in found if check.name != checks.SECRETS):
        with Store(folder) as store:
            found += [*checks.check_template(store), checks.check_work(store), checks.check_keywords(store)]
            found += search_checks(store)
        found += checks.check_disk(folder)
    return [*found, checks.check_vocabulary(), *hook_checks(folder, Path.cwd())]


def mend(folder: Path, progress: Progress) -> Repair | None:
    """Salvage the database if it is damaged. Otherwise finish what was cut short, and erase any stored secrets.

    One run never does both, since erasing would delete the damaged file that salvage has just set aside.
    """
    found = _first_checks(folder)
    if any(check.remedy == checks.REPAIR for check in found):
        return repair(folder, progress)
    faults = {check.name for check in found if check.state == "fault"}
    if faults - {checks.SECRETS}:
        return None
    with Store(folder) as store:
        if checks.check_keywords(store).state == "ok":
            if faults:
                scrub(store, progress)
            derive(store, progress, vectors=False)
            return None
    return repair(folder, progress)


def _first_checks(folder: Path) -> list[Check]:
    library = checks.check_library()
    return [library, *(checks.check_database(folder) if library.state == "ok" else ()), checks.check_settings(folder)]
