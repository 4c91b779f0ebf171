-- From format 1 to format 2; format_2.py does the rest. This repeats the schema as it stood, and never changes with it.

DROP TABLE readings;
DROP TABLE remarks;
DROP TABLE closet_decisions;
DROP TABLE claims;
CREATE TEMP TABLE old_facts AS SELECT * FROM facts;
DROP TABLE facts;

CREATE TABLE statements (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    action TEXT NOT NULL CHECK (action IN ('entered', 'kept', 'dropped', 'refined')),
    tag TEXT NOT NULL,
    text TEXT NOT NULL,
    wing TEXT NOT NULL,
    time REAL NOT NULL
);

CREATE TABLE anchors (
    fact_entry INTEGER REFERENCES fact_entries ON DELETE CASCADE,
    correction INTEGER REFERENCES corrections ON DELETE CASCADE,
    statement INTEGER REFERENCES statements ON DELETE CASCADE,
    message TEXT NOT NULL,
    version TEXT NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL
);

CREATE TABLE disowned (
    item TEXT NOT NULL,
    conversation TEXT NOT NULL,
    message TEXT NOT NULL,
    version TEXT NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    time REAL NOT NULL
);

CREATE TABLE claims (
    n INTEGER PRIMARY KEY,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    message INTEGER NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    time REAL,
    role TEXT NOT NULL,
    speaker TEXT NOT NULL,
    voice TEXT NOT NULL,
    tag TEXT NOT NULL,
    text TEXT NOT NULL,
    stars INTEGER NOT NULL,
    weight REAL NOT NULL,
    keywords TEXT NOT NULL,
    plain REAL NOT NULL,
    lasting REAL NOT NULL,
    core REAL NOT NULL,
    subject TEXT NOT NULL,
    predicate TEXT NOT NULL,
    object TEXT NOT NULL,
    old TEXT NOT NULL,
    purpose TEXT NOT NULL,
    reason TEXT NOT NULL,
    replacing INTEGER NOT NULL,
    due REAL
);
CREATE INDEX claims_by_conversation ON claims (conversation);
CREATE INDEX claims_by_drawer ON claims (drawer);
CREATE INDEX claims_by_lasting ON claims (lasting);

CREATE TABLE vocabularies (
    conversation INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    time REAL,
    script TEXT NOT NULL,
    speakers TEXT NOT NULL,
    names TEXT NOT NULL,
    terms TEXT NOT NULL,
    dropped TEXT NOT NULL
);

CREATE TABLE facts (
    n INTEGER PRIMARY KEY,
    origin TEXT NOT NULL,
    entry INTEGER REFERENCES statements ON DELETE CASCADE,
    subject TEXT NOT NULL,
    predicate TEXT NOT NULL,
    object TEXT NOT NULL,
    statement TEXT NOT NULL,
    tag TEXT NOT NULL,
    reason TEXT NOT NULL,
    single INTEGER NOT NULL,
    valid_from REAL,
    valid_to REAL,
    replaced_by INTEGER,
    retires TEXT NOT NULL,
    due REAL,
    weight REAL NOT NULL,
    doubt TEXT NOT NULL,
    chats INTEGER NOT NULL,
    confirmed REAL,
    drawer INTEGER REFERENCES drawers ON DELETE CASCADE
);
CREATE INDEX facts_by_drawer ON facts (drawer);
CREATE INDEX facts_by_entry ON facts (entry) WHERE entry IS NOT NULL;

CREATE TABLE fact_sources (
    fact INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    message INTEGER NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    time REAL,
    PRIMARY KEY (fact, message, start)
) WITHOUT ROWID;
CREATE INDEX fact_sources_by_drawer ON fact_sources (drawer);
CREATE INDEX fact_sources_by_message ON fact_sources (message);

INSERT INTO facts
SELECT n, 'mined', NULL, subject, predicate, object, statement, tag, reason, single, valid_from,
    coalesce(valid_to, due + 86400, CASE predicate WHEN 'plans' THEN valid_from + 14 * 86400 END),
    replaced_by, retires, due, min(weight, 1), '', chats, confirmed, drawer
FROM old_facts;
DROP TABLE old_facts;

-- The claims are gone, so every conversation is read again before any of them is settled.
UPDATE conversations SET state = 0;

-- More kinds of export are recognised, so no file is passed over as seen.
UPDATE checkpoints SET fingerprint = '';
