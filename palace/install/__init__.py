"""Connecting an assistant to a palace, and checking the connection."""
