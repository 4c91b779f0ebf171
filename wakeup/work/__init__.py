"""Reading coding work: events, lessons, recall on cue and the working set."""
