"""Checking a statement, or the palace itself, against the facts."""
