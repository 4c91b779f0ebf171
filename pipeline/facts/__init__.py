"""Resolving claims into facts in time."""
