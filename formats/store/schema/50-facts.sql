-- Derived.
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
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE
);
CREATE INDEX facts_by_drawer ON facts (drawer);

-- People, projects and things that the history names. Every entity is an alias of itself.
CREATE TABLE entities (
    alias TEXT PRIMARY KEY,           -- case-folded
    name TEXT NOT NULL,
    kind TEXT NOT NULL                -- owner, person, project or thing
) WITHOUT ROWID;
