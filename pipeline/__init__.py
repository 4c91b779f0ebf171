"""The write side, one module per stage."""
