"""Compressing claims into closets."""
