"""The reading code that sources share."""
