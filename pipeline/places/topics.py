"""Where a chat changes subject."""

from palace.formats.chat import Chat


def topic_starts(chat: Chat) -> list[int]:
    """The positions of the turns that open a new topic."""
    return []
