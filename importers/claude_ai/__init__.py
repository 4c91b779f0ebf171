"""claude.ai's export."""

from palace.importers.claude_ai.conversations import read_conversation, recognises

__all__ = ["read_conversation", "recognises"]
