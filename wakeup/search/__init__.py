"""L3: search."""
