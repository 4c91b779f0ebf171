-- Derived.

-- What people wrote about in their own voice in each conversation. See pipeline/extract/vocabulary.py.
CREATE TABLE vocabularies (
    conversation INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    time REAL,
    script TEXT NOT NULL,             -- en, zh-Hans or zh-Hant: what the owner wrote it in; or empty
    speakers TEXT NOT NULL,           -- one a line
    names TEXT NOT NULL,              -- one a line, as they were spelt
    terms TEXT NOT NULL,              -- between spaces: each uncommon word once
    dropped TEXT NOT NULL             -- between spaces: those that stood beside talk of an ending
);

-- Made afresh from claims and `statements` whenever either changes. Read it through `load_facts`.
CREATE TABLE facts (
    n INTEGER PRIMARY KEY,
    origin TEXT NOT NULL,             -- mined, refined or entered
    entry INTEGER REFERENCES statements ON DELETE CASCADE, -- unless it is mined
    subject TEXT NOT NULL,
    predicate TEXT NOT NULL,
    object TEXT NOT NULL,
    statement TEXT NOT NULL,          -- the fact as one AAAK statement
    tag TEXT NOT NULL,                -- its line in the wake-up file
    reason TEXT NOT NULL,
    single INTEGER NOT NULL,          -- the subject has one such value at a time
    valid_from REAL,
    valid_to REAL,                    -- when it was replaced or denied, or when it expires
    replaced_by INTEGER,              -- the fact that ended this one
    retires TEXT NOT NULL,            -- the value that it puts out of date, wherever that was said before
    due REAL,                         -- the day it names, for a deadline
    weight REAL NOT NULL,             -- the chance that it is true, plain and worth knowing
    doubt TEXT NOT NULL,              -- why it is not stated whatever its weight: rival or outdated; or empty
    chats INTEGER NOT NULL,           -- how many conversations bear it out
    confirmed REAL,                   -- when the last of those was
    drawer INTEGER REFERENCES drawers ON DELETE CASCADE -- where its wording comes from
);
CREATE INDEX facts_by_drawer ON facts (drawer);
CREATE INDEX facts_by_entry ON facts (entry) WHERE entry IS NOT NULL;

-- Every place where a fact was said.
CREATE TABLE fact_sources (
    fact INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    message INTEGER NOT NULL,         -- messages.n
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    time REAL,
    PRIMARY KEY (fact, message, start)
) WITHOUT ROWID;
CREATE INDEX fact_sources_by_drawer ON fact_sources (drawer);
CREATE INDEX fact_sources_by_message ON fact_sources (message);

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
