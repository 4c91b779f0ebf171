"""One module for each type of claim."""
