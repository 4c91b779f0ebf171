"""Topics, and filing them into wings and rooms."""
