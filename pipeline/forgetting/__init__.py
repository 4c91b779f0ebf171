"""Freezing, purging and forgetting."""
