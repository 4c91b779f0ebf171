-- Derived.

-- What was said in a conversation, a sentence or a clause at a time. See `Claim` in pipeline/extract/claim.py.
CREATE TABLE claims (
    n INTEGER PRIMARY KEY,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    message INTEGER NOT NULL,         -- messages.n
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    time REAL,
    role TEXT NOT NULL,
    speaker TEXT NOT NULL,
    voice TEXT NOT NULL,
    tag TEXT NOT NULL,
    text TEXT NOT NULL,
    stars INTEGER NOT NULL,
    weight REAL NOT NULL,             -- in a closet; 0 if it stands in none
    keywords TEXT NOT NULL,           -- between spaces, best first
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

-- An id, and its row, last for as long as the closet's text does.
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

-- The topics that a closet was made from, oldest first. More than one is a merge.
CREATE TABLE closet_parts (
    closet INTEGER NOT NULL REFERENCES closets ON DELETE CASCADE,
    position INTEGER NOT NULL,
    conversation INTEGER NOT NULL,    -- may outlive the conversation, which is how the closet is known to be stale
    time REAL,
    reason TEXT NOT NULL,             -- why it was merged in: keywords or opening; empty for the first
    overlap REAL NOT NULL,            -- shared keywords as a share of all
    text TEXT NOT NULL,               -- as it stood before a merge; empty if there was none
    PRIMARY KEY (closet, position)
) WITHOUT ROWID;
CREATE INDEX closet_parts_by_conversation ON closet_parts (conversation);

CREATE TABLE closet_links (
    closet INTEGER NOT NULL REFERENCES closets ON DELETE CASCADE,
    target INTEGER NOT NULL REFERENCES closets ON DELETE CASCADE,
    kind TEXT NOT NULL,               -- continues, references, triggers, overrides or related
    PRIMARY KEY (closet, target)
) WITHOUT ROWID;
CREATE INDEX closet_links_by_target ON closet_links (target);
