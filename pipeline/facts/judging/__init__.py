"""Small fitted models that judge which words and statements matter, and which are out of date."""
