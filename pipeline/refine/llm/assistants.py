"""Asking an assistant's command line, under the user's own login.

The text holds other people's words, so each program is run in a private folder, with no tools, attached files, hooks,
MCP servers or saved transcript, as far as it allows.
"""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from palace.formats.files import write_atomically
from palace.formats.home import download_folder
from palace.formats.settings import Llm
from palace.pipeline.refine.llm.programs import Output, find_program, run_program
from palace.pipeline.refine.llm.replies import Fault, NoReply, Reply, Usage, finished_reply, quoted, token_count

_FAULTS = (
    (Fault.RATE_LIMITED, r"\b429\b|(rate|usage)[ _]limit|hit your .{0,20}limit|quota"),
    (Fault.NOT_LOGGED_IN, r"\b401\b|not logged in|/login|auth method|api[ _]key"),
    (Fault.REPLY_CUT, r"max_output_tokens|output token maximum"),
    (Fault.PROMPT_CUT, r"prompt is too long|context window"),
    (Fault.TIMED_OUT, r"timed out"),
    (Fault.REFUSED, r"\b(400|413|422)\b|invalid_request"),
)
"""The programs say what went wrong only in words. The first match decides."""
_DELETION_SECONDS = 60


class Assistant(ABC):
    name: str
    login: str
    """The command with which the user logs in."""
    notice: str

    def __init__(self, settings: Llm) -> None:
        self._program = find_program(self.name)
        self._timeout = settings.timeout
        # Otherwise these two settings describe some other model, such as the endpoint's.
        chosen = settings.assistant == self.name
        self._model = settings.model if chosen else ""
        self._effort = settings.reasoning_effort if chosen else ""

    def ask(self, instructions: str, text: str, cap: int | None = None) -> Reply:
        if text.lstrip().startswith("/"):
            text = f"Text:\n{text}"  # an opening slash would run one of the assistant's own commands
        with TemporaryDirectory(prefix="palace-") as folder:
            try:
                return self._ask(instructions, text, Path(folder))
            except (AttributeError, LookupError, TypeError, ValueError) as error:
                raise NoReply(Fault.OTHER, f"The output of {self.name} is not in the usual format") from error

    @abstractmethod
    def _ask(self, instructions: str, text: str, folder: Path) -> Reply: ...

    def _run(self, arguments: list[str], text: str, folder: Path, variables: dict[str, str]) -> Output:
        return run_program([self._program, *arguments], text, self._timeout, folder, os.environ | variables)

    def _failure(self, said: object) -> NoReply:
        fault = next((fault for fault, words in _FAULTS if re.search(words, str(said), re.IGNORECASE)), Fault.OTHER)
        if fault is Fault.NOT_LOGGED_IN:
            return NoReply(fault, f"{self.name} is not logged in ({quoted(said)}). Run `{self.login}`")
        what = {Fault.RATE_LIMITED: "is rate-limited", Fault.REPLY_CUT: "was cut off"}.get(fault, "failed")
        return NoReply(fault, f"{self.name} {what}: {quoted(said)}")


class Claude(Assistant):
    name = "claude"
    login = "claude auth login"
    notice = (
        "The text goes to Anthropic, or to the provider that Claude Code is set up for, under your login."
        " Claude Code runs with no tools or hooks, and saves no transcript."
    )

    def _ask(self, instructions: str, text: str, folder: Path) -> Reply:
        arguments = ["-p", "--safe-mode", "--strict-mcp-config", "--tools", "", "--no-session-persistence"]
        arguments += ["--system-prompt", instructions, "--output-format", "json"]
        arguments += ["--model", self._model] if self._model else []
        arguments += ["--effort", self._effort] if self._effort else []
        variables = {
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # without this, `@/any/path` in the text sends that file
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "API_TIMEOUT_MS": str(round(self._timeout * 1000)),
        }
        output = self._run(arguments, text, folder, variables)
        result = next((event for event in _events(output.out) if event.get("type") == "result"), {})
        if output.code or not result or result.get("is_error"):
            raise self._failure(result.get("result") or output.last_words())
        usage = result.get("usage", {})
        tokens_in = _sum(usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        spent = Usage(tokens_in, _sum(usage, "output_tokens"))
        # Claude Code has the model go on with a reply that was cut off, and then prints only the last part.
        if result.get("stop_reason") == "max_tokens" or result.get("num_turns", 1) > 1:
            raise NoReply(Fault.REPLY_CUT, "claude was cut off, and gave only a part of its reply", spent)
        return finished_reply(self.name, result["result"], spent)


class Codex(Assistant):
    name = "codex"
    login = "codex login"
    notice = (
        "The text goes to OpenAI under your Codex login, whatever provider config.toml names, along with your global"
        " AGENTS.md. Codex runs no hooks and saves no transcript. It cannot drop its exec and apply_patch tools, so it"
        " runs read-only in an empty folder."
    )

    def _ask(self, instructions: str, text: str, folder: Path) -> Reply:
        (prompt := folder / "instructions.md").write_text(instructions, encoding="utf-8")
        (empty := folder / "empty").mkdir()
        arguments = ["exec", "--ephemeral", "--ignore-user-config", "--skip-git-repo-check", "-s", "read-only"]
        for feature in ("hooks", "shell_tool", "apps", "plugins", "view_image"):
            arguments += ["--disable", feature]
        options = {
            "agents.enabled": False,
            "web_search": "disabled",
            "project_doc_max_bytes": 0,
            "skills.include_instructions": False,
            "model_instructions_file": str(prompt),
        } | ({"model_reasoning_effort": self._effort} if self._effort else {})
        for option, value in options.items():
            arguments += ["-c", f"{option}={json.dumps(value, ensure_ascii=False)}"]
        arguments += ["--model", self._model] if self._model else []
        output = self._run([*arguments, "--json", "-"], text, empty, {})
        events = list(_events(output.out))
        last = {event.get("type"): event for event in events}
        if "turn.failed" in last:
            raise self._failure(last["turn.failed"]["error"]["message"])
        if output.code or "turn.completed" not in last:
            raise self._failure(output.last_words())
        items = [event["item"] for event in events if event.get("type") == "item.completed"]
        said = [item["text"] for item in items if item["type"] == "agent_message"]
        usage = last["turn.completed"].get("usage", {})
        spent = Usage(_sum(usage, "input_tokens"), _sum(usage, "output_tokens"))
        return finished_reply(self.name, said[-1] if said else "", spent)


class Gemini(Assistant):
    """Its output does not say whether the reply was cut off."""

    name = "gemini"
    login = "gemini"
    notice = (
        "The text goes to Google under your Gemini CLI login, along with your global GEMINI.md. Gemini CLI runs with"
        " no tools or hooks, and the transcript that it saves is deleted afterwards."
    )

    def _ask(self, instructions: str, text: str, folder: Path) -> Reply:
        settings = {
            "hooksConfig": {"enabled": False},
            "tools": {"core": []},
            "skills": {"enabled": False},
            "experimental": {"enableAgents": False},
            "context": {"fileName": "NONE.md", "includeDirectoryTree": False},
            "general": {"maxAttempts": 1},
        }
        # Gemini CLI keeps a record of every folder that it has run in, so this one is always the same.
        workspace = download_folder() / "palace-gemini"
        (workspace / ".gemini").mkdir(parents=True, exist_ok=True)
        write_atomically(workspace / ".gemini/settings.json", json.dumps(settings))
        (prompt := folder / "instructions.md").write_text(instructions, encoding="utf-8")
        variables = {
            "GEMINI_CLI_TRUST_WORKSPACE": "true",  # the settings of a folder that is not trusted are ignored
            "GEMINI_SYSTEM_MD": str(prompt),
            "TMPDIR": str(folder),  # a failed request is written there, with the text
        }
        session = str(uuid4())
        arguments = ["-m", self._model or "flash", "-e", "none", "--allowed-mcp-server-names", "none", "-o", "json"]
        escaped = text.replace("@", "\\@")  # a bare `@path` would send that file
        try:
            output = self._run([*arguments, "--session-id", session], escaped, workspace, variables)
        finally:
            self._delete(session, workspace, variables)
        result = next(_events(output.out), {})
        if output.code or "error" in result or not result:
            errors = [event["error"] for event in (result, *_events(output.err)) if "error" in event]
            error = errors[-1] if errors else {"message": output.last_words()}
            raise self._failure(f"code {error.get('code', output.code)}, {error['message']}")
        counts = [model["tokens"] for model in result.get("stats", {}).get("models", {}).values()]
        spent = Usage(sum(_sum(c, "prompt") for c in counts), sum(_sum(c, "candidates", "thoughts") for c in counts))
        return finished_reply(self.name, result["response"].replace("\\@", "@"), spent)

    def _delete(self, session: str, workspace: Path, variables: dict[str, str]) -> None:
        """Its own command overlooks the transcript of a request that failed, so that file is removed directly."""
        with suppress(NoReply):
            command = [self._program, "--delete-session", session]
            run_program(command, "", _DELETION_SECONDS, workspace, os.environ | variables)
        home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())
        for path in home.glob(f".gemini/tmp/{workspace.name}*/chats/session-*-{session[:8]}.json*"):
            path.unlink(missing_ok=True)


ASSISTANTS: dict[str, type[Assistant]] = {assistant.name: assistant for assistant in (Claude, Codex, Gemini)}


def _events(output: str) -> Iterator[dict[str, Any]]:
    """The JSON objects that start a line, among whatever else a program logs."""
    for opening in re.finditer(r"^\{", output, re.MULTILINE):
        with suppress(ValueError):
            yield json.JSONDecoder().raw_decode(output, opening.start())[0]


def _sum(usage: dict[str, Any], *names: str) -> int:
    return sum(token_count(usage.get(name)) for name in names)
