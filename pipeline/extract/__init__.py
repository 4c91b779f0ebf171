"""The one extractor: whose voice each sentence is in, what is worth keeping, and the claims that result."""
