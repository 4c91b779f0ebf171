"""ChatGPT's export."""

from palace.importers.chatgpt.conversations import ChatGPT, recognises

__all__ = ["ChatGPT", "recognises"]
