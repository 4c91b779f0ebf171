"""Records, AAAK, tokens, words and the store: what every other part builds on."""
