"""What the history shows: its words, names and people, and sentences taken apart in their light."""
