-- What was mined. Nothing here can be made again, so a change needs a migration.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- The paths given to `mine`, with their options, for a later `mine` with no path.
CREATE TABLE sources (
    path TEXT PRIMARY KEY,
    mode TEXT NOT NULL,
    wing TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE checkpoints (
    source TEXT NOT NULL,
    location TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    cursor TEXT NOT NULL,
    conversations INTEGER NOT NULL,
    PRIMARY KEY (source, location)
) WITHOUT ROWID;

-- Names that exports give for the account's holder.
CREATE TABLE owner_names (name TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE conversations (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,          -- source:id
    source TEXT NOT NULL,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    grp TEXT NOT NULL,
    project TEXT NOT NULL,
    source_wing TEXT NOT NULL,        -- where the source itself files it
    source_room TEXT NOT NULL,
    chosen_wing TEXT NOT NULL,        -- from `mine --wing`
    origin TEXT NOT NULL,
    started REAL,
    updated REAL NOT NULL,            -- of the newest copy seen; 0 if unknown
    digest TEXT NOT NULL,             -- of the copy last read, to pass over it quickly next time
    state INTEGER NOT NULL            -- 0 recorded, 1 cut and analysed, 2 settled
);
CREATE INDEX conversations_unsettled ON conversations (state) WHERE state < 2;

-- One row for each text that a message has had. It is live unless superseded or replaced.
CREATE TABLE messages (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    key TEXT NOT NULL,                -- a hash of the service's ids; entries refer to this
    version TEXT NOT NULL,            -- a hash of the text as first recorded
    role TEXT NOT NULL,
    speaker TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    time REAL,
    ord REAL NOT NULL,
    stamp REAL NOT NULL,              -- the date of the copy that these values came from
    superseded INTEGER NOT NULL,      -- the source says so: an abandoned branch, or deleted
    replaced INTEGER NOT NULL,        -- another text of this key is newer
    block INTEGER REFERENCES blocks,
    text TEXT,                        -- NULL while frozen in a block
    UNIQUE (key, version)
);
CREATE INDEX messages_by_conversation ON messages (conversation);
CREATE INDEX messages_by_block ON messages (block) WHERE block IS NOT NULL;

-- Frozen text: xz of a JSON object from message number to text.
CREATE TABLE blocks (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    quarter TEXT NOT NULL,
    data BLOB NOT NULL
);

CREATE TABLE traces (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    key TEXT NOT NULL UNIQUE,
    ord REAL NOT NULL,
    time REAL,
    tool TEXT NOT NULL,
    action TEXT NOT NULL,
    target TEXT NOT NULL,
    detail TEXT NOT NULL,
    output TEXT NOT NULL,
    status TEXT NOT NULL,
    agent TEXT NOT NULL
);
CREATE INDEX traces_by_conversation ON traces (conversation);

-- Parts of messages that drawers leave out until they are restored.
CREATE TABLE trash (
    drawer TEXT NOT NULL,             -- the id that the drawer had
    message TEXT NOT NULL,            -- messages.key
    version TEXT NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    time REAL NOT NULL,
    PRIMARY KEY (message, version, start)
) WITHOUT ROWID;
