"""Drawing claims from what people say."""
