"""Installs the pinned clients, then runs tests against them in a network namespace that has only loopback.

Usage: python tests/clients/run.py [PYTEST ARGUMENTS]

The clients go into $PALACE_TEST_CLIENTS, or else `.clients` in the repository. It needs Linux, npm, `unshare` and `ip`.
dsh is left out unless `node` is version 22 or later.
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
    # This dsh does not start with the later releases of cordis that its ranges allow.
    "dsh": [
        *("@deepseek-ai/dsh@0.1.0-rc.8", "@deepseek-ai/cordis@4.0.1", "@deepseek-ai/cordis-plugin-group@1.0.1"),
        *("@deepseek-ai/cordis-plugin-hmr@1.0.16", "@deepseek-ai/cordis-plugin-include@1.0.6"),
        *("@deepseek-ai/cordis-plugin-loader@1.0.2", "@deepseek-ai/cordis-plugin-timer@1.1.3"),
    ],
}
"""The packages of each program."""

NPM = ["npm", "install", "--no-audit", "--no-fund"]
PNPM = ["npx", "--yes", "pnpm@10.34.10", "add", "--config.node-linker=hoisted", "--reporter=silent"]
"""npm spends many minutes on the peer dependencies of dsh."""


def runs_dsh():
    return int(subprocess.check_output(["node", "--print", "parseInt(process.versions.node)"])) >= 22


def install(folder, packages):
    stamp = folder / "pinned"
    if not stamp.exists() or stamp.read_text().split() != packages:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "pnpm-lock.yaml").unlink(missing_ok=True)
        (folder / "package.json").write_text("{}")
        subprocess.run([*(PNPM if folder.name == "dsh" else NPM), *packages], cwd=folder, check=True)
        stamp.write_text("\n".join(packages))


def main():
    scratch = Path(os.environ.get("PALACE_TEST_CLIENTS") or HERE.parent.parent / ".clients").resolve()
    for program, packages in PINNED.items():
        if program != "dsh" or runs_dsh():
            install(scratch / program, packages)
    is_exact()  # This fetches the token vocabulary while there is still a network.
    os.environ["PALACE_TEST_CLIENTS"] = str(scratch)
    alone = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    os.execvp(alone[0], [*alone, sys.executable, "-m", "pytest", *(sys.argv[1:] or [str(HERE)])])


if __name__ == "__main__":
    main()
