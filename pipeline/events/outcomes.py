"""How each piece of work stood when its chat ended."""

from palace.pipeline.events.bounds import Work
from palace.pipeline.events.fixes import Wall
from palace.pipeline.events.speech import gist, prose, says
from palace.pipeline.events.steps import Step

RESULT_CHARACTERS = 140
_OPENING = 300
_ANSWER_SECONDS = 6 * 3600


def set_outcomes(works: list[Work], cut: list[list[Step]], walls: list[Wall]) -> None:
    """Give each episode's work, and its parts, an outcome and a result."""
    solved = {wall.first.key for wall in walls if wall.solved_at}
    latest: Work | None = None
    for index, (work, episode) in enumerate(zip(works, cut, strict=True)):
        if latest and work.start.action == "prompt":
            _hear_verdict(latest, work)
        if not work.calls():
            continue
        closing = _closing_words(episode)
        work.outcome = _outcome(work, episode, closing, solved, last=index == len(works) - 1)
        work.result = _result(closing, work.outcome)
        for part in list(work.family())[1:]:
            _set_part_outcome(part, work)
        latest = work


def _closing_words(episode: list[Step]) -> str:
    """The first reply after the last call that did anything, unless it only announces the next."""
    last = max((i for i, step in enumerate(episode) if step.is_call and step.action != "todo"), default=0)
    replies = [step.text for step in episode[last:] if step.action == "reply"]
    return next((text for text in replies if not says("announcement", text.strip()[-_OPENING:])), "")


def _outcome(work: Work, episode: list[Step], closing: str, solved: set[str], *, last: bool) -> str:
    calls = [step for step in episode if step.is_call and step.action != "todo"]
    runs = [step for step in calls if step.action == "run"]
    edits = [step for step in work.calls() if step.action == "edit"]
    if any(part.outcome == "open" for part in work.parts):
        return "open"
    if not closing:
        ends_well = calls and not calls[-1].failed and calls[-1].status == "ok"
        if ends_well and (any(step.key in solved for step in episode) or (edits and calls[-1].action == "run")):
            return "done"
        return "open" if last else "abandoned"
    if says("unfinished", closing) and not says("solved", closing[:_OPENING]):
        return "open"
    final = next((step for step in reversed(episode) if step.action != "reply"), episode[0])
    if final is not episode[0] and final.action == "prompt" and says("complaint", final.text):
        return "open"
    failing = runs and runs[-1].failed and runs[-1].error and runs[-1].key not in solved
    return "open" if _was_refused(work) or (failing and not says("solved", closing)) else "done"


def _was_refused(work: Work) -> bool:
    """Every edit failed, and no command wrote a file instead. Agents report success all the same."""
    edits = [step for step in work.calls() if step.action == "edit"]
    wrote = any(step.action == "run" and ">" in step.text for step in work.calls())
    return bool(edits) and all(step.failed for step in edits) and not wrote


def _result(closing: str, outcome: str) -> str:
    if outcome == "open":
        closing = next((line for line in prose(closing) if says("unfinished", line)), closing)
    return gist(closing, RESULT_CHARACTERS)


def _set_part_outcome(part: Work, whole: Work) -> None:
    if part.origin == "delegate":
        started = part.start.action == "delegate"
        states = {"ok": "done", "error": "abandoned"}
        part.outcome = states.get(part.start.status, whole.outcome) if started else whole.outcome
        part.result = gist(part.start.output.partition("\n…\n")[0], RESULT_CHARACTERS) if started else ""
    elif part.origin == "todo" and part.outcome == "done" and _was_refused(part):
        part.outcome = "open" if whole.outcome == "open" else "done"
    elif part.origin == "stretch":
        last = [other for other in whole.family() if other.origin == "stretch"][-1]
        part.outcome = whole.outcome if part is last else "done"


def _hear_verdict(earlier: Work, later: Work) -> None:
    """The next prompt may take the work back, or give it up."""
    opening = later.start.text[:_OPENING]
    files = set(later.files())
    if says("undo", opening) and earlier.files() and (not files or not files.isdisjoint(earlier.files())):
        if later.start.time - max(step.time for step in earlier.calls()) < _ANSWER_SECONDS:
            for work in earlier.family():
                if work.files() or work.outcome == "open":
                    work.outcome, work.closed_by = "overturned", later if later.calls() else None
                    work.result = work.result if later.calls() else later.intent
    elif says("give_up", opening):
        for work in earlier.family():
            work.outcome = "abandoned" if work.outcome == "open" else work.outcome
