"""What Claude Code and its user say to each other inside tool calls: plans, questions, answers and refusals."""

import re
from dataclasses import replace

from palace.formats.records import Message
from palace.importers.common.fields import Record, paragraphs, record_of, records_of, text_of
from palace.importers.common.prompts import without_wrappers
from palace.importers.common.sessions import question_text

_REFUSAL = re.compile(
    r"(?:The user doesn't want to|Permission (?:for|to) ).{0,400}?(?:the user said|reason for the rejection):\s*(.*)",
    re.DOTALL,
)
_AFTER_REFUSAL = "\n\nNote: The user's next message"
_ANSWER = r'"{}"="(.*?)"(?=, "|\. (?:You can|Read the)| selected preview| user notes|\.?\s*$)'


def said_in_call(tool: str, given: Record, blank: Message) -> Message | None:
    """A plan or a message that the agent puts before the user. `blank` has the call's id and place."""
    if tool in ("ExitPlanMode", "exit_plan_mode") and (plan := text_of(given, "plan")).strip():
        return replace(blank, text=plan, kind="artifact", name="plan")
    if tool == "SendUserMessage" and (text := text_of(given, "message")).strip():
        return replace(blank, text=text)
    return None


def answers_in(given: Record, output: str, record: Record) -> list[tuple[str, str]]:
    """Each question of a call with the user's answer, and then any reason that they gave for refusing the call."""
    details = record_of(record, "toolUseResult")
    found = []
    for question in records_of(given, "questions"):
        asked = text_of(question, "question")
        stated = re.search(_ANSWER.format(re.escape(asked)), output, re.DOTALL)
        answer = text_of(record_of(details, "answers"), asked) or (stated[1] if stated else "")
        notes = text_of(record_of(record_of(details, "annotations"), asked), "notes")
        found.append((question_text(question), paragraphs([answer, notes])))
    refusal = _REFUSAL.match(output)
    reason = text_of(record, "userFeedback") or (refusal[1].partition(_AFTER_REFUSAL)[0] if refusal else "")
    if (reason := without_wrappers(reason).strip()) and not reason.startswith("The user wants to clarify"):
        found.append(("", reason))
    return found
