"""Writing the keyword and vector indexes."""
