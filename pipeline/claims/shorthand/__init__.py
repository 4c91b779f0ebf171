"""Choosing what is worth keeping of a conversation, and saying it in few tokens."""
