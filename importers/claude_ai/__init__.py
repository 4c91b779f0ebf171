"""claude.ai's export."""
