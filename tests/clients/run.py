"""Installs the pinned clients, then runs tests against them in a network namespace that has only loopback.

Usage: python tests/clients/run.py [PYTEST ARGUMENTS]

The clients go into $PALACE_TEST_CLIENTS, or else `.clients` in the repository. It needs Linux, npm, `unshare` and `ip`.
"""

import os
import subprocess
import sys
from pathlib import Path

from palace.formats.tokens import is_exact

HERE = Path(__file__).resolve().parent
PINNED = {
    "claude": ["@anthropic-ai/claude-code@2.1.358"],
    "codex": ["@openai/codex@0.177.3"],
    "gemini": ["@google/gemini-cli@0.72.0"],
}
"""The packages of each program."""


def install(folder, packages):
    stamp = folder / "pinned"
    if not stamp.exists() or stamp.read_text().split() != packages:
        subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--prefix", folder, *packages], check=True)
        stamp.write_text("\n".join(packages))


def main():
    scratch = Path(os.environ.get("PALACE_TEST_CLIENTS") or HERE.parent.parent / ".clients").resolve()
    for program, packages in PINNED.items():
        install(scratch / program, packages)
    is_exact()  # This fetches the token vocabulary while there is still a network.
    os.environ["PALACE_TEST_CLIENTS"] = str(scratch)
    alone = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    os.execvp(alone[0], [*alone, sys.executable, "-m", "pytest", *(sys.argv[1:] or [str(HERE)])])


if __name__ == "__main__":
    main()
