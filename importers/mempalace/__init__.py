"""A MemPalace palace."""
