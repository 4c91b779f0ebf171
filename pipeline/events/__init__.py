"""Events and lessons from coding-agent transcripts."""
