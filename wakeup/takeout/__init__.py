"""The palace in forms that other programs read: JSON Lines, Markdown and one HTML page."""
