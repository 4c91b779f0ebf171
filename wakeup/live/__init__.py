"""What hooks bring into a live chat. Nothing heavy may load here."""
