-- Derived. What people said in their own voice in a conversation, kept so that it can be weighed against later ones.
CREATE TABLE readings (
    conversation INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    time REAL,
    sentences INTEGER NOT NULL,
    speakers TEXT NOT NULL,           -- one a line
    capitals TEXT NOT NULL,           -- one a line: what anybody wrote with a capital in mid-sentence
    words TEXT NOT NULL               -- each content word once, between spaces
);

CREATE INDEX readings_by_time ON readings (time, sentences, speakers);

CREATE TABLE remarks (
    conversation INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    sentences TEXT NOT NULL           -- JSON: each as a `Remark`
);

CREATE TABLE facts (
    n INTEGER PRIMARY KEY,
    subject TEXT NOT NULL,
    predicate TEXT NOT NULL,
    object TEXT NOT NULL,
    statement TEXT NOT NULL,          -- the fact as one AAAK statement
    reason TEXT NOT NULL DEFAULT '',
    single INTEGER NOT NULL,          -- the subject has one such value at a time
    valid_from REAL,
    valid_to REAL,
    replaced_by INTEGER,              -- the fact that ended this one
    due REAL,                         -- the day it names, for a deadline
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    tag TEXT NOT NULL DEFAULT 'FACT', -- its line in the wake-up file
    slot TEXT NOT NULL DEFAULT '',    -- what it is a value of
    ousts INTEGER NOT NULL DEFAULT 1, -- it ends the earlier values of its slot
    retires TEXT NOT NULL DEFAULT '', -- the term that it puts out of date, in every fact that holds it
    terms TEXT NOT NULL DEFAULT '',   -- the stems that it holds, most telling first
    weight REAL NOT NULL DEFAULT 0,   -- its claim on the wake-up file; 0 for none
    chats INTEGER NOT NULL DEFAULT 1, -- how many conversations bear it out
    confirmed REAL,                   -- when the last of those was
    shares TEXT NOT NULL DEFAULT ''   -- how much each of `terms` matters, between spaces; empty if not judged
);
CREATE INDEX facts_by_drawer ON facts (drawer);
CREATE INDEX facts_by_weight ON facts (tag, weight) WHERE weight > 0;

-- Changes that may have taken place, stated as facts or not. Search leans towards the newer value.
-- The key's columns stand first, or SQLite 3.40's integrity check reports NULLs that are not there.
CREATE TABLE suspected_changes (
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE, -- where the new value comes in
    old TEXT NOT NULL,
    new TEXT NOT NULL,
    chance REAL NOT NULL,
    PRIMARY KEY (drawer, old, new)
) WITHOUT ROWID;

-- People, projects and things that the history names. Every entity is an alias of itself.
CREATE TABLE entities (
    alias TEXT PRIMARY KEY,           -- case-folded
    name TEXT NOT NULL,
    kind TEXT NOT NULL                -- owner, person, project or thing
) WITHOUT ROWID;
