"""A user's machine in a folder: a fresh home, a project, and clients that know only the scripted model."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

_KEY = "dummy-key"
_CODEX = """\
# The scripted model.
model_provider = "scripted"

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
request_max_retries = 0
stream_max_retries = 0
"""
_GEMINI = """\
{
  // The scripted model takes any key.
  "security": { "auth": { "selectedType": "gemini-api-key" } },
  "privacy": { "usageStatisticsEnabled": false },
  "general": { "enableAutoUpdate": false }
}
"""
_DSH = """\
# A title would take a reply from the script.
- id: session-title-llm
  disabled: !!js true
"""
_SYSTEM_PATH = ("/usr/bin", "/bin")


class Machine:
    """`env` is all that a program run here inherits. Its PATH holds the pinned clients, and this palace."""

    def __init__(self, folder, clients, model):
        self.model = model
        self.home, self.project, self.palace = folder / "home", folder / "harbour", folder / "Jo's palace"
        for made in (self.home, self.project, folder / "tmp", folder / "bin"):
            made.mkdir(exist_ok=True)
        # Links keep any client that this computer has beside its Node off the PATH.
        programs = [clients / name / "node_modules/.bin" / name for name in os.listdir(clients)]
        programs += [Path(sys.executable).with_name(name) for name in ("palace", "palace-hook")]
        for program in filter(Path.exists, [*programs, Path(shutil.which("node"))]):
            (folder / "bin" / program.name).symlink_to(program)
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "PATH": os.pathsep.join([str(folder / "bin"), *_SYSTEM_PATH]),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "PALACE_MODEL": "none",
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": _KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "OPENAI_API_KEY": _KEY,
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "GEMINI_API_KEY": _KEY,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "DEEPSEEK_BASE_URL": model.url,
            "DEEPSEEK_API_KEY": _KEY,
        } | {name: os.environ[name] for name in ("TIKTOKEN_CACHE_DIR", "XDG_CACHE_HOME") if name in os.environ}
        self.write(".claude/settings.json", json.dumps({"includeCoAuthoredBy": False}) + "\n")
        self.write(".codex/config.toml", _CODEX.format(url=model.url))
        self.write(".gemini/settings.json", _GEMINI)
        self.write(".dsh/cordis.patch.yml", _DSH)
        self.run("git", "init", "--quiet")

    def write(self, name, text):
        """Write a file in the home."""
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text, encoding="utf-8")

    def run(self, *command, stdin="", check=True, timeout=180):
        """Run a program in the project."""
        options = {"cwd": self.project, "env": self.env, "capture_output": True, "text": True, "timeout": timeout}
        done = subprocess.run([str(part) for part in command], input=stdin, **options)
        assert not (check and done.returncode), f"{command} exited {done.returncode}:\n{done.stdout}\n{done.stderr}"
        return done

    def run_palace(self, *args, **options):
        return self.run("palace", "--palace", self.palace, *args, **options)
