"""A Slack export."""
