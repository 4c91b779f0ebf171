"""The read side: the wake-up file (L0, L1), recall (L2) and search (L3)."""
