"""The optional model: what it is asked, and how its answers are checked and applied."""
