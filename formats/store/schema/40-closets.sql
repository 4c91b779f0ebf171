-- Derived.
CREATE TABLE claims (
    n INTEGER PRIMARY KEY,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    time REAL,
    role TEXT NOT NULL,
    speaker TEXT NOT NULL,
    hall TEXT NOT NULL,
    text TEXT NOT NULL,               -- one AAAK statement
    weight REAL NOT NULL
);
CREATE INDEX claims_by_conversation ON claims (conversation);
CREATE INDEX claims_by_drawer ON claims (drawer);

CREATE TABLE closets (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    wing TEXT NOT NULL,
    room TEXT NOT NULL,
    hall TEXT NOT NULL,
    time REAL,                        -- of its newest statement
    weight REAL NOT NULL,             -- 0 to 1
    tokens INTEGER NOT NULL,
    keywords TEXT NOT NULL,           -- JSON
    text TEXT NOT NULL
);
CREATE INDEX closets_by_place ON closets (wing, room, time);

CREATE TABLE closet_drawers (
    closet INTEGER NOT NULL REFERENCES closets ON DELETE CASCADE,
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    PRIMARY KEY (closet, drawer)
) WITHOUT ROWID;
CREATE INDEX closet_drawers_by_drawer ON closet_drawers (drawer);

CREATE TABLE closet_links (
    closet INTEGER NOT NULL REFERENCES closets ON DELETE CASCADE,
    target INTEGER NOT NULL REFERENCES closets ON DELETE CASCADE,
    kind TEXT NOT NULL,               -- continues, references, triggers, overrides or related
    PRIMARY KEY (closet, target)
) WITHOUT ROWID;
CREATE INDEX closet_links_by_target ON closet_links (target);
