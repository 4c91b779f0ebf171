-- What people and agents say about facts and the wake-up file. Part of the record.

-- Read in order, over the mined facts: `add` states a fact, and `end` closes one.
CREATE TABLE fact_entries (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    action TEXT NOT NULL CHECK (action IN ('add', 'end')),
    subject TEXT NOT NULL,
    predicate TEXT NOT NULL,
    object TEXT NOT NULL,
    valid_from REAL,
    valid_to REAL,
    time REAL NOT NULL,
    service TEXT NOT NULL DEFAULT '', -- the memory tool that it was imported from, if any
    origin TEXT NOT NULL DEFAULT ''   -- a hash of that tool's file, as its tombstone would be
);

-- A pin always stands in the wake-up file. A mute keeps out every statement that holds its words.
CREATE TABLE corrections (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    action TEXT NOT NULL CHECK (action IN ('pin', 'mute')),
    text TEXT NOT NULL,
    wing TEXT NOT NULL,               -- empty for every wing
    time REAL NOT NULL,
    UNIQUE (action, text, wing)
);
