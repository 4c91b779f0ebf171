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

-- Statements in plain words. `entered` is the user's own; `kept` and `dropped` are their verdicts on one that palace
-- offered; `refined` is a model's, and those stand best first.
CREATE TABLE statements (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    action TEXT NOT NULL CHECK (action IN ('entered', 'kept', 'dropped', 'refined')),
    tag TEXT NOT NULL,                -- its line in the wake-up file; empty to let palace choose
    text TEXT NOT NULL,
    wing TEXT NOT NULL,               -- the wing that it was made for, or empty
    time REAL NOT NULL
);

-- The words that an entry is about. Wording is derived and changes with the rules, but these spans do not.
CREATE TABLE anchors (
    fact_entry INTEGER REFERENCES fact_entries ON DELETE CASCADE, -- one of these three is set
    correction INTEGER REFERENCES corrections ON DELETE CASCADE,
    statement INTEGER REFERENCES statements ON DELETE CASCADE,
    message TEXT NOT NULL,            -- messages.key
    version TEXT NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL
);

-- Words that the user says are not about them. They stay searchable, and give no facts.
CREATE TABLE disowned (
    item TEXT NOT NULL,               -- the id that the conversation or drawer had
    conversation TEXT NOT NULL,       -- conversations.id
    message TEXT NOT NULL,            -- messages.key; empty for the whole conversation, however it grows
    version TEXT NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    time REAL NOT NULL
);
