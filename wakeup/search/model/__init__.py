"""The embedding model: its files, and the vectors that it gives."""
