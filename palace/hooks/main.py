"""`palace-hook`: one hook event on stdin, and perhaps some memory on stdout.

It always exits 0, since clients read 2 as "block"; that is why it has no argument parser.
"""

import gc
import json
import os
import sys
from contextlib import suppress

from palace.formats.home import find_palace
from palace.hooks.clients import CLAUDE_CODE

_USAGE = """\
Usage: palace-hook [--client NAME] [--plugin] [--palace DIR] < EVENT.json

An assistant runs this for each hook event. Set it up with `palace install`.
"""


def main() -> None:
    gc.disable()  # the process is over in a moment
    args = sys.argv[1:]
    with suppress(Exception, KeyboardInterrupt):  # nowhere is left to report to: no stdout, or no folder for the log
        if "--help" in args or "-h" in args or sys.stdin.isatty():
            sys.stdout.write(_USAGE)
            return
        palace, client = _option(args, "--palace"), _option(args, "--client") or CLAUDE_CODE
        output = answer(sys.stdin.buffer.read(), palace, client, plugin="--plugin" in args).encode()
        while output:
            output = output[os.write(1, output) :]
    gc.freeze()  # nor is there a need to collect on the way out


def answer(data: bytes, given_palace: str | None, client: str = CLAUDE_CODE, *, plugin: bool = False) -> str:
    """What to print for an event. A fault is logged, and gives nothing."""
    name, cwd = "input", None
    try:
        fields = json.loads(data.decode("utf-8-sig", "replace"))
        from palace.hooks.event import HookEvent  # deferred: so that a broken installation is a logged fault too
        from palace.hooks.handlers import handle
        from palace.hooks.plugin import is_in_settings

        event = HookEvent(fields, client)
        name, cwd = event.name, event.cwd
        if not name or (plugin and is_in_settings(name, cwd)):
            return ""
        context = handle(find_palace(given_palace, cwd), event)
    except Exception as error:  # the hook's edge
        from palace.hooks.faults import log_fault  # deferred: start-up time

        log_fault(find_palace(given_palace, cwd), name, error)
        return ""
    return event.output(context) if context else ""


def _option(args: list[str], name: str) -> str | None:
    for arg, following in zip(args, [*args[1:], None], strict=False):
        if arg.partition("=")[0] == name:
            return arg.partition("=")[2] or following
    return None
