"""Working memory as text: a glance, the details, and the last turns."""

from palace.formats.live.memory import WorkingMemory
from palace.formats.live.sizes import clip, first_within, rough_tokens

GLANCE_TOKENS = 80
DETAILS_TOKENS = 500
_SURE_DETAILS_TOKENS = 420
"""Leaves room for the error of counting without tiktoken."""

_TURN_TOKENS = 80


def glance(memory: WorkingMemory) -> list[str]:
    """Focus, decisions, progress and numbers. What the shorter lines leave of the budget goes to the decisions."""
    focus = _line("FOCUS", [memory.chosen_focus or memory.focus], 22)
    progress = _line("PROGRESS", [memory.chosen_progress or _progress(memory)], 18)
    numbers = _line("NUM", memory.numbers, 16)
    decisions = _line("DEC", memory.decisions, GLANCE_TOKENS - rough_tokens(focus + progress + numbers))
    return [line for line in (focus, decisions, progress, numbers) if line]


def details(memory: WorkingMemory) -> list[str]:
    """What the glance had no room for. Each line may take its share of what the lines before it left."""
    said = "\n".join(glance(memory))
    parts = [
        ("GOAL", [memory.goal], 0.12),
        (
            "FOCUS",
            [memory.chosen_focus or memory.focus] if memory.chosen_focus or memory.focus != memory.goal else [],
            0.12,
        ),
        ("PROGRESS", [memory.chosen_progress or memory.progress], 0.12),
        ("FILES", memory.files, 0.15),
        ("NUM", memory.numbers, 0.2),
        ("TODO", [text for status, text in memory.todos if status in ("pending", "in_progress")][:8], 0.3),
        ("NOTES", [memory.details], 0.6 if memory.decisions else 1),
        ("DEC", memory.decisions, 1),
    ]
    lines, left = [], _SURE_DETAILS_TOKENS
    for tag, items, share in parts:
        if line := _line(tag, [item for item in items if item not in said], int(left * share)):
            lines.append(line)
            left -= rough_tokens(line) + 1
    return lines


def last_turns(memory: WorkingMemory) -> list[str]:
    return [f"{role}: {clip(text, _TURN_TOKENS)}" for role, text in memory.turns]


def _progress(memory: WorkingMemory) -> str:
    statuses = [status for status, _ in memory.todos if status != "deleted"]
    if not statuses or (set(statuses) == {"completed"} and memory.progress):
        return memory.progress
    doing = "".join([f", now: {text}" for status, text in memory.todos if status == "in_progress"][:1])
    return f"{statuses.count('completed')} of {len(statuses)} done{doing}"


def _line(tag: str, items: list[str], budget: int) -> str:
    """The newest items that fit, in their order; or the opening of the newest."""
    newest = [item for item in reversed(items) if item]
    budget -= rough_tokens(f"{tag}:")
    kept = first_within(newest, budget) or [clip(item, budget) for item in newest[:1]]
    return f"{tag}: {' | '.join(reversed(kept))}" if kept else ""
