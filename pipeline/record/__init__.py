"""Taking messages into the record: redacted, merged with their copies, and without what was forgotten."""
