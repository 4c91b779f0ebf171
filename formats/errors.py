"""Errors whose message is meant for the user."""


class PalaceError(Exception):
    """Something the user can mend. The message names the cause and, where there is one, the remedy."""
