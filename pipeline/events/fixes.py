"""Finding the errors that a chat met, and what got past each.

An error is solved when its command later succeeds. The fix is what was changed after the error was last seen.
"""

import re
from dataclasses import dataclass, field

from palace.formats.signatures import Error, find_error, only_looks, same_error
from palace.formats.text import one_line
from palace.pipeline.events.bounds import is_delegated
from palace.pipeline.events.commands import is_housekeeping, parts, repeats
from palace.pipeline.events.speech import gist, only_goes_on, pasted, prose, says
from palace.pipeline.events.steps import Step

REASON_CHARACTERS = 160
_REACH = 60
"""How many steps after an error was last seen a success still counts as its end."""

_MOST_STEPS = 3
_COMMAND_CHARACTERS = 100
_DETAIL_CHARACTERS = 60


@dataclass(slots=True)
class Wall:
    first: Step
    error: Error
    steps: list[Step] = field(default_factory=list)
    """The edits and commands that solved it."""
    tried: list[Step] = field(default_factory=list)
    reason: str = ""
    solved_at: Step | None = None

    def fix(self, project: str) -> str:
        """What solved it, in words; empty if nothing is known to have."""
        done = "; ".join(_told(step, project) for step in self.steps)
        reason = f'"{self.reason}"' if self.reason else ""
        return " — ".join(filter(None, (done, reason))) if self.solved_at else ""


def plain_step(step: Step) -> list[str]:
    return ["edit", step.path] if step.action == "edit" else ["run", step.text[:300]]


def find_walls(steps: list[Step], project: str) -> list[Wall]:
    """Each agent's work is read apart, since delegated agents run side by side."""
    threads: dict[str, list[Step]] = {}
    for step in steps:
        threads.setdefault(step.agent if is_delegated(step) else "", []).append(step)
    walls = []
    for thread in threads.values():
        counted: set[str] = set()
        for index, step in enumerate(thread):
            error = find_error(pasted(step.text), project, failed=False) if step.action == "prompt" else step.error
            if error and step.key not in counted:
                walls.append(_follow(Wall(step, error), thread, index, counted))
    return walls


def _follow(wall: Wall, thread: list[Step], index: int, counted: set[str]) -> Wall:
    """Go on from a failure until its command succeeds, or is not heard of again."""
    last, gone = index, None
    while (index := index + 1) < min(len(thread), last + _REACH):
        step, failure = thread[index], thread[last]
        if step.error and same_error(wall.error.signatures, step.error.signatures):
            wall.tried += _changes(thread[last + 1 : index])
            counted.add(step.key)
            last, gone = index, None
        elif step.action == "run" and failure.action == "run" and repeats(failure.text, failure.output, step.text):
            if step.error:
                gone = gone or index  # another error: progress, if the command succeeds in the end
            elif step.status == "ok" or (step.status == "unknown" and step.output):
                return _solved(wall, thread, last, gone or index)
    claim = _claimed(thread, last)
    return _solved(wall, thread, last, claim) if claim and not gone else wall


def _claimed(thread: list[Step], last: int) -> int | None:
    """With no second try, the agent's word is taken, if it changed something and nothing failed since."""
    for index in range(last + 1, min(len(thread), last + _REACH)):
        step = thread[index]
        if (step.action == "prompt" and not only_goes_on(step.text)) or (step.action == "run" and step.error):
            return None
        if step.action == "reply" and says("solved", step.text) and not says("unfinished", step.text):
            return index if _changes(thread[last + 1 : index]) else None
    return None


def _solved(wall: Wall, thread: list[Step], last: int, end: int) -> Wall:
    failure, success, between = thread[last], thread[end], thread[last + 1 : end]
    changes = _changes(between)
    differs = success.action == "run" and _bare(success.text) != _bare(failure.text)
    if differs and (not changes or _adds_to(failure.text, success.text)):
        changes.append(success)
    wall.steps = _most_telling(changes, failure)
    after = thread[end : end + 2] if success.is_call else [success]
    wall.reason = _reason([*between, *after], bool(changes))
    if wall.steps or wall.reason:
        wall.solved_at = wall.steps[-1] if wall.steps else success
    return wall


def _changes(steps: list[Step]) -> list[Step]:
    return [
        step
        for step in steps
        if step.edited
        or (step.action == "run" and not step.failed and not only_looks(step.text) and not is_housekeeping(step.text))
    ]


def _bare(command: str) -> list[str]:
    """A command without the filters on its output, which change nothing."""
    return [*re.findall(r"\bcd \S+", command[:300]), *parts(command)]


def _adds_to(failed: str, retry: str) -> bool:
    """Whether the second try has words of its own, other than the paths of a narrower run."""
    new = set(" ".join(_bare(retry)).split()) - set(" ".join(_bare(failed)).split())
    return any("/" not in word or "=" in word for word in new - {"-v", "-q", "-x", "&"})


def _most_telling(changes: list[Step], failure: Step) -> list[Step]:
    """Of too many steps, those that share a word with the error, and then the latest."""
    distinct = list({tuple(plain_step(step)): step for step in changes}.values())
    words = set(re.findall(r"\w{4,}", (failure.output or failure.text).lower()))

    def rank(index: int) -> tuple[bool, int]:
        step = distinct[index]
        return not words.isdisjoint(re.findall(r"\w{4,}", f"{step.path or step.text} {step.detail}".lower())), index

    return [distinct[index] for index in sorted(sorted(range(len(distinct)), key=rank)[-_MOST_STEPS:])]


def _reason(steps: list[Step], changed: bool) -> str:
    """The sentence that best explains a fix. If the agent changed nothing, the user may have said what they did."""
    prompts = [step.text for step in steps if step.action == "prompt" and not only_goes_on(step.text)]
    if not changed:
        return gist(prompts[0], REASON_CHARACTERS) if prompts and says("complaint", prompts[0]) else ""
    said = [line for step in steps if step.action == "reply" for line in prose(step.text)[:8] if says("reason", line)]
    best = next((line for line in said if says("solved", line)), said[0] if said else "")
    return gist(best, REASON_CHARACTERS)


def _told(step: Step, project: str) -> str:
    if step.action == "edit":
        old, _, new = (one_line(side, _DETAIL_CHARACTERS) for side in step.detail.partition("→"))
        change = f"{old} → {new}" if old and new else f"added {new}" if new else f"removed {old}"
        return f"edited {step.path} ({change})" if old or new else f"edited {step.path}"
    command = step.text.replace(f"cd {project} && ", "").replace(f"{project}/", "") if project else step.text
    return f"ran `{one_line(command, _COMMAND_CHARACTERS)}`"
