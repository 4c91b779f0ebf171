"""Looking after a palace: checking it, backing it up, and bringing it back."""
