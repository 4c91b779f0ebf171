"""Putting a coding agent's session together from its prompts, replies, questions and tool calls."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime

from palace.formats.records import Conversation, Item, Message, MessageKind, Role, Skipped, Trace
from palace.importers.common.fields import Record, records_of, text_of
from palace.importers.common.outcomes import INJECTED, SUBAGENT_PROSE, finished
from palace.importers.common.prompts import without_wrappers
from palace.importers.common.sessions import Clock, first_request
from palace.importers.common.tool_calls import ToolCalls

_SYNONYMS = {
    "read": "readimage readfilev2",
    "edit": "strreplace strreplaceeditor searchreplace editfile editfilev2 editnotebook delete deletefile patch"
    " createfile replacestring multireplacestring insertedit",
    "bash": "pwsh runinterminal runterminalcmd runterminalcommandv2",
    "grep": "list listdir listdirv2 codesearch codebasesearch semanticsearch filesearch globfilesearch rg findfiles"
    " ripgreprawsearch findtextinfiles searchcodebase fetchwebpage",
    "todowrite": "managetodolist",
    "task": "subagent subagentfork runsubagent taskv2",
}
_USUAL_TOOLS = {name: usual for usual, names in _SYNONYMS.items() for name in names.split()}
"""These agents' tools, under the names that `ToolCalls` knows."""
_USUAL_FIELDS = {
    "file_path": ("filePath", "target_file", "targetFile", "relativeWorkspacePath"),
    "pattern": ("glob_pattern", "globPattern", "search_term"),
    "old_string": ("oldString", "old_str"),
    "new_string": ("newString", "new_str"),
    "patch": ("patchText",),
}


class Recorder:
    """A subagent is named in `agent`. Only its tool calls are kept, since a model wrote its prompts."""

    def __init__(self, session: Conversation, agent: str = "") -> None:
        self.session = session
        self.clock = Clock()
        self.time: datetime | None = None
        """That of whatever is added next."""
        self.withdrawn = False
        """Whether the user took back whatever is added next."""
        self.is_subagent = bool(agent)
        self._agent = agent
        self._calls = ToolCalls()
        self._skipped: Counter[str] = Counter()

    def say(self, key: str, role: Role, text: str, kind: MessageKind = "speech", name: str = "") -> None:
        plain = without_wrappers(text) if role == "user" or "<palace-memory" in text else text
        if plain != text:
            self.skip(INJECTED)
        if plain.strip() and self.is_subagent:
            self.skip(SUBAGENT_PROSE)
        elif plain.strip():
            message = Message(key, role, role, plain, self.time, self._order(), kind, name, self.withdrawn)
            self.session.messages.append(message)

    def ask(self, key: str, question: Record, answers: Iterable[object] = ()) -> None:
        """A question that the agent put through a tool, with its choices, and what the user chose or typed."""
        choices = [
            "- " + ": ".join(filter(None, (text_of(option, "label"), text_of(option, "description"))))
            for option in records_of(question, "options")
        ]
        wording = text_of(question, "question", "prompt", "message", "title")
        self.say(f"{key}/question", "assistant", "\n".join([wording, *choices]))
        self.say(f"{key}/answer", "user", "\n".join(answer for answer in answers if answer and isinstance(answer, str)))

    def call(self, key: str, tool: str, given: Record) -> list[Trace]:
        usual = _USUAL_TOOLS.get(tool.lower().removeprefix("copilot_").replace("_", ""), tool.removeprefix("copilot_"))
        renamed = {name: text_of(given, *others) for name, others in _USUAL_FIELDS.items()}
        traces = self._calls.start(key, key, self._order(), self.time, usual, renamed | given, self._agent)
        for trace in traces:
            trace.tool = tool
        self.session.traces += traces
        return traces

    def result(self, key: str, output: str, *, failed: bool) -> list[Trace]:
        return self._calls.end(key, output, failed)

    def skip(self, *skips: Skipped) -> None:
        self._skipped.update(skip.reason for skip in skips)

    def finish(self, title: str = "", *, is_titled: bool = False) -> Iterator[Item]:
        """A session that `is_titled` by an earlier reading takes no title from the prompts of this one."""
        self.session.title = "" if self.is_subagent else title or ("" if is_titled else first_request(self.session))
        yield from (Skipped(reason, count) for reason, count in self._skipped.items())
        yield from finished(self.session)

    def _order(self) -> float:
        return self.clock.tick(self.time)
