"""Splitting a conversation into topics and drawers."""
