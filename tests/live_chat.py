"""A stand-in for Claude Code: it writes a transcript and fires the hook events of a chat."""

import json
import subprocess
import time
import uuid
from datetime import UTC, datetime

from palace.formats.live.locks import lock_file, take
from palace.hooks.main import answer
from palace.hooks.saving import saver_lock


class LiveChat:
    """With `settings`, events go through the commands installed there. Without, they are answered in this process."""

    def __init__(self, palace, project, settings=None):
        self.palace, self.project, self.settings = palace, project, settings
        self.id = str(uuid.uuid4())
        self.transcript = project.parent / "transcripts" / f"{self.id}.jsonl"
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        (project / ".git").mkdir(parents=True, exist_ok=True)
        self._last = None

    def event(self, name, **fields):
        common = {"session_id": self.id, "transcript_path": str(self.transcript), "cwd": str(self.project)}
        return json.dumps(common | {"hook_event_name": name} | fields).encode()

    def fire(self, name, **fields):
        """The context that the hook adds."""
        data = self.event(name, **fields)
        if self.settings:
            group = json.loads(self.settings.read_bytes())["hooks"][name][-1]
            hook = group["hooks"][0]
            command = [hook["command"], *hook["args"]] if "args" in hook else ["sh", "-c", hook["command"]]
            done = subprocess.run(command, input=data, capture_output=True, cwd=self.project, timeout=60)
            assert (done.returncode, done.stderr) == (0, b"")
            output = done.stdout.decode()
        else:
            output = answer(data, str(self.palace))
        if not output:
            return ""
        added = json.loads(output)["hookSpecificOutput"]
        assert added["hookEventName"] == name
        self.record(
            "attachment", attachment={"type": "hook_additional_context", "content": [added["additionalContext"]]}
        )
        return added["additionalContext"]

    def record(self, kind, **fields):
        key, now = str(uuid.uuid4()), datetime.now(UTC).isoformat()
        head = {"type": kind, "uuid": key, "parentUuid": self._last, "sessionId": self.id, "timestamp": now}
        with self.transcript.open("a", encoding="utf-8") as out:
            out.write(json.dumps(head | {"cwd": str(self.project)} | fields, separators=(",", ":")) + "\n")
        self._last = key

    def user(self, content, **fields):
        self.record("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, block):
        block = {"type": "text", "text": block} if isinstance(block, str) else block
        self.record("assistant", message={"id": str(uuid.uuid4()), "role": "assistant", "content": [block]})

    def tool(self, name, given, output="", *, failed=False):
        key = f"toolu_{uuid.uuid4().hex}"
        self.assistant({"type": "tool_use", "id": key, "name": name, "input": given})
        self.user([{"type": "tool_result", "tool_use_id": key, "content": output, "is_error": failed}])
        if failed:
            return self.fire("PostToolUseFailure", tool_name=name, tool_input=given, error=output, is_interrupt=False)
        return self.fire("PostToolUse", tool_name=name, tool_input=given, tool_response={"stdout": output})

    def start(self, source="startup"):
        return self.fire("SessionStart", source=source)

    def turn(self, prompt, reply="All right."):
        recalled = self.fire("UserPromptSubmit", prompt=prompt)
        self.user(prompt)
        self.assistant(reply)
        assert self.fire("Stop", stop_hook_active=False) == ""
        return recalled

    def compact(self):
        assert self.fire("PreCompact", trigger="auto", custom_instructions=None) == ""
        self.record("system", subtype="compact_boundary")
        self.user("This session is being continued from a previous conversation.", isCompactSummary=True)
        return self.start("compact")

    def end(self):
        assert self.fire("SessionEnd", reason="other") == ""


def wait_for_saves(palace):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with lock_file(saver_lock(palace)) as lock:
            if not any(path.suffix != ".lock" for path in (palace / "queue").iterdir()) and take(lock):
                return
        time.sleep(0.05)
    raise AssertionError("the saver did not finish")


def quoted(context):
    return [line[2:] for line in context.splitlines() if line.startswith("> ")]
