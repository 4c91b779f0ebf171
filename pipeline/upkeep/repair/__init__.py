"""Finding and mending damage."""
