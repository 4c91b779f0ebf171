"""Correcting the wake-up file: `remember`, `disown` and `review`."""
