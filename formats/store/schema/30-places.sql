-- Derived.
CREATE TABLE summaries (
    conversation INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    text TEXT NOT NULL
);
