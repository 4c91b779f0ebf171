-- Derived. A drawer's number is never used twice, so an index may outlive its drawer without harm.
CREATE TABLE drawers (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    position INTEGER NOT NULL,
    topic INTEGER NOT NULL,
    time REAL,
    tokens INTEGER NOT NULL,
    speakers TEXT NOT NULL,           -- JSON: the labels, in order of first turn
    spans TEXT NOT NULL,              -- JSON: [message number, start, end] for each part
    wing TEXT NOT NULL DEFAULT 'misc',
    room TEXT NOT NULL DEFAULT 'misc'
);
CREATE INDEX drawers_by_conversation ON drawers (conversation, position);
CREATE INDEX drawers_by_place ON drawers (wing, room, time);
CREATE INDEX drawers_by_time ON drawers (time);
