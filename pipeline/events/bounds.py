"""Where pieces of work begin and end: at prompts, to-do list updates and delegations."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import filterfalse, pairwise, zip_longest

from palace.formats.records import ANSWER
from palace.pipeline.events.speech import gist, only_goes_on, says
from palace.pipeline.events.steps import Step
from palace.wakeup.work.finding import anchor_words

INTENT_CHARACTERS = 120
_FRAGMENT_BYTES = 80
_FRAGMENT_CALLS = 4
_FRAGMENT_SECONDS = 900
_BRIEF_COMPLAINT = 100
_SPRAWL = 40
_STRETCH = 15
_STATUSES = {
    "completed": "done",
    "done": "done",
    "deleted": "abandoned",
    "cancelled": "abandoned",
    "canceled": "abandoned",
}


@dataclass(slots=True, eq=False)
class Work:
    """An event that has not been saved yet."""

    key: str
    origin: str
    """What marked its start: a prompt, a todo item, a delegate call, or a stretch of long work."""
    intent: str
    start: Step
    steps: list[Step] = field(default_factory=list)
    """Its own, without those of its parts."""
    parts: list["Work"] = field(default_factory=list)
    outcome: str = ""
    result: str = ""
    closed_by: "Work | None" = None

    def family(self) -> Iterator["Work"]:
        """Itself, and then its parts at every depth."""
        yield self
        for part in self.parts:
            yield from part.family()

    def calls(self) -> list[Step]:
        return [step for work in self.family() for step in work.steps if step.is_call]

    def files(self) -> list[str]:
        return list(dict.fromkeys(step.path for step in self.calls() if step.edited))


def families(works: list[Work]) -> list[Work]:
    return [member for work in works for member in work.family()]


def episodes(steps: list[Step]) -> list[list[Step]]:
    """The main agent's steps, cut at each prompt that asks for something new."""
    found: list[list[Step]] = []
    own = list(filterfalse(is_delegated, steps))
    for step, after in zip_longest(own, own[1:]):
        if found and _is_local_command(step, after):
            continue
        if not found or (step.action == "prompt" and step.by != ANSWER and not _carries_on(step.text, found[-1])):
            found.append([])
        found[-1].append(step)
    return found


def is_delegated(step: Step) -> bool:
    return bool(step.agent) and step.action != "delegate"


def _is_local_command(step: Step, after: Step | None) -> bool:
    """One such as /compact or /model, which the agent never answers, and which does not end the work in hand."""
    return step.action == "prompt" and step.text.startswith("/") and (after is None or after.action == "prompt")


def _carries_on(prompt: str, episode: list[Step]) -> bool:
    if episode[0].text.startswith("/") and len(episode) == 1:
        return False
    if says("undo", prompt[:300]) or says("give_up", prompt[:300]):
        return False
    is_answer = prompt.startswith("· ") and "→" in prompt  # how a terminal shows a choice that the agent asked for
    return is_answer or only_goes_on(prompt) or (says("complaint", prompt[:200]) and _is_about(prompt, episode))


def _is_about(complaint: str, episode: list[Step]) -> bool:
    """A long complaint that shares no word with the work in hand is about other work."""
    if len(complaint) <= _BRIEF_COMPLAINT or "\n" in complaint.strip():
        return True
    words = set(anchor_words(complaint))
    texts = (f"{step.text[:1000]} {step.output}" for step in (episode[0], *episode[-_STRETCH:]))
    return any(not words.isdisjoint(anchor_words(text)) for text in texts)


def divide(steps: list[Step], cut: list[list[Step]]) -> list[Work]:
    """One piece of work for each episode, with its parts. A to-do item has its outcome; no other has yet."""
    works = [_opened(episode) for episode in cut]
    _share_out_todos(works, cut)
    _delegate(works, steps)
    for work in families(works):
        _split_sprawl(work)
    place = {step.key: index for index, step in enumerate(steps)}
    for work in families(works):
        work.parts.sort(key=lambda part: min(place[step.key] for step in part.calls() or [steps[-1]]))
    return works


def _opened(episode: list[Step]) -> Work:
    first = episode[0]
    said = (gist(step.text, INTENT_CHARACTERS) for step in episode if not step.is_call and not only_goes_on(step.text))
    intent = next(filter(None, said), "") or " ".join(first.text.split())[:INTENT_CHARACTERS] or "untitled work"
    return Work(first.key, "prompt", intent, first)


def _todo_list(step: Step) -> dict[str, str]:
    pairs = (line.partition(": ") for line in step.detail.splitlines())
    return {item.strip(): status.strip() for status, _, item in pairs if item.strip()}


def _share_out_todos(works: list[Work], cut: list[list[Step]]) -> None:
    """The steps between two updates belong to the one item that they completed, or else to the one in progress."""
    parts: dict[str, Work] = {}
    listed: dict[str, str] = {}
    for work, episode in zip(works, cut, strict=True):
        bounds = [0, *(index for index, step in enumerate(episode) if step.action == "todo" and not step.failed)]
        for start, end in pairwise([*bounds, len(episode)]):
            updated = end > start and episode[start].action == "todo" and not episode[start].failed
            if updated:
                listed = _update(work, episode[start], parts, listed)
            after = _todo_list(episode[end]) if end < len(episode) else {}
            active = [item for item, status in listed.items() if status == "in_progress" and updated]
            finished = [item for item in listed if listed[item] not in _STATUSES and after.get(item) in _STATUSES]
            items = finished or active
            owner = parts[items[0]] if len(items) == 1 else work
            for step in filterfalse(is_delegated, episode[start:end]):
                (work if step.action in ("todo", "prompt") else owner).steps.append(step)
    for work in works:
        work.parts = [part for part in work.parts if part.calls() or part.outcome == "open"]


def _update(work: Work, step: Step, parts: dict[str, Work], before: dict[str, str]) -> dict[str, str]:
    now = _todo_list(step)
    for item, status in now.items():
        if item not in parts or (parts[item].outcome != "open" and status not in _STATUSES):
            parts[item] = Work(f"{step.key} {item}", "todo", " ".join(item.split())[:INTENT_CHARACTERS], step)
            work.parts.append(parts[item])
        parts[item].outcome = _STATUSES.get(status, "open")
    for item in before.keys() - now.keys():
        if parts[item].outcome == "open":  # a list that is emptied has been worked through
            parts[item].outcome = "abandoned" if now else "done"
    return now


def _delegate(works: list[Work], steps: list[Step]) -> None:
    by_agent: dict[str, Work] = {}
    busy = {step.agent for step in steps if is_delegated(step)}
    for work in families(works):
        for step in work.steps:
            if step.action == "delegate" and (step.agent in busy or not step.failed) and step.agent not in by_agent:
                intent = gist(step.text, INTENT_CHARACTERS) or "delegated work"
                work.parts.append(Work(f"{step.key} agent", "delegate", intent, step))
                by_agent[step.agent or step.key] = work.parts[-1]
    for step in filter(is_delegated, steps):
        if step.agent not in by_agent:
            parent = next((work for work in reversed(works) if work.start.time <= step.time), works[0])
            by_agent[step.agent] = Work(f"{step.key} agent", "delegate", "delegated work", step)
            parent.parts.append(by_agent[step.agent])
        by_agent[step.agent].steps.append(step)


def _split_sprawl(work: Work) -> None:
    """Long work is cut where the agent says what it will do next, but never straight after a failure."""
    left = sum(step.is_call for step in work.steps)
    if left <= _SPRAWL:
        return
    steps, work.steps = work.steps, []
    current, calls, failing = work, _STRETCH, False
    for step in steps:
        if step.action == "reply" and calls >= _STRETCH and left >= _STRETCH // 3 and not failing:
            current = Work(f"{step.key} stretch", "stretch", gist(step.text, INTENT_CHARACTERS) or work.intent, step)
            work.parts.append(current)
            calls = 0
        (work if step.action == "prompt" else current).steps.append(step)
        calls, left = calls + step.is_call, left - step.is_call
        failing = step.failed if step.action == "run" else failing


def group_fragments(works: list[Work]) -> list[Work]:
    """Talk with no tool call is no event, and a small touch-up of the same files is a part of the work before it."""
    kept: list[Work] = []
    for work in works:
        if not work.calls():
            continue
        files = set(work.files())
        small = len(work.start.text.encode()) <= _FRAGMENT_BYTES and len(work.calls()) <= _FRAGMENT_CALLS
        follows = kept and kept[-1].outcome == "done" and files and files <= set(kept[-1].files())
        if small and follows and work.start.time - max(s.time for s in kept[-1].calls()) < _FRAGMENT_SECONDS:
            kept[-1].parts.append(work)
        else:
            kept.append(work)
    return kept
