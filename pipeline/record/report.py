"""What a run of `mine` did."""

from dataclasses import dataclass, field

from palace.formats.records import Failure


@dataclass(slots=True, kw_only=True)
class MineReport:
    added: int = 0
    """Conversations that were new, or had something new."""
    unchanged: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    """What was left out on purpose, by reason."""
    failed: list[Failure] = field(default_factory=list)
    messages: int = 0
    """Messages added."""
    redacted: int = 0
    """Secrets removed from them."""
    tokens_in: int = 0
    """How much the drawers grew."""
    tokens_out: int = 0
    """How much the closets grew."""
    estimated: bool = False
    """Whether the token figures are estimates."""
