"""The log of what went wrong in hooks and detached saves, which have nobody to tell."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from palace.formats.errors import PalaceError
from palace.formats.files import write_atomically
from palace.formats.store.core import DATABASE
from palace.formats.text import one_line
from palace.pipeline.record.redact import redact

MOST_BYTES = 64_000
_LINE_CHARACTERS = 400
_STAMP = "%Y-%m-%dT%H:%M:%SZ"


def fault_log(palace: Path) -> Path:
    return palace / "cache" / "hook-faults.log"


def log_fault(palace: Path, where: str, fault: BaseException | str) -> None:
    """Add a line, dropping the older half of a full log. Where there can be no log, the line goes to stderr."""
    line = f"{time.strftime(_STAMP, time.gmtime())} {one_line(redact(f'{where}: {_cause(fault)}'), _LINE_CHARACTERS)}\n"
    path = fault_log(palace)
    try:
        (palace / DATABASE).stat()  # nothing is written to a folder that is no palace
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as log:
            log.write(line.encode())
        if path.stat().st_size > MOST_BYTES:
            write_atomically(path, path.read_bytes()[-MOST_BYTES // 2 :].partition(b"\n")[2], durable=False)
    except OSError:
        sys.stderr.write(f"palace-hook: {line}")


def recent_faults(palace: Path, since: float) -> list[str]:
    """Oldest first."""
    first = time.strftime(_STAMP, time.gmtime(since))
    with suppress(OSError):
        return [line for line in fault_log(palace).read_text("utf-8", "replace").splitlines() if line >= first]
    return []


def _cause(fault: BaseException | str) -> str:
    if isinstance(fault, str | PalaceError):
        return str(fault)
    trace, place = fault.__traceback__, ""
    while trace:
        place = f" ({os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno})"
        trace = trace.tb_next
    return f"{type(fault).__name__}: {fault}{place}"
