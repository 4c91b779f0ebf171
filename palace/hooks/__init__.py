"""Claude Code hooks. Nothing heavy may load here."""
