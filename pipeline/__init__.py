"""The write side. `mine.py` runs the stages, which have one folder each."""
