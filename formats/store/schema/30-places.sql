-- Record: every `rename` and `merge`, to be applied in order to whatever is filed under the old name.
CREATE TABLE renames (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    old TEXT NOT NULL,                -- wing or wing/room
    new TEXT NOT NULL,
    language TEXT NOT NULL            -- of the inferred names at the time, which then stays
);

-- Record: what the user moved with `file`. The latest wins.
CREATE TABLE filings (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL,       -- conversations.id
    message TEXT NOT NULL,            -- messages.key; empty for the whole conversation
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    place TEXT NOT NULL,
    renames INTEGER NOT NULL          -- the last one made before it, which does not apply to it
);

-- Record: the inferred place of each topic that a rename moved, so that later evidence does not undo the rename.
CREATE TABLE held_places (
    message TEXT PRIMARY KEY,         -- messages.key of the topic's first turn
    place TEXT NOT NULL
) WITHOUT ROWID;

-- Derived.
CREATE TABLE summaries (
    conversation INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    text TEXT NOT NULL
);

-- Derived: what each topic says about where it belongs (see pipeline/places/evidence.py), and where it went.
CREATE TABLE topics (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    topic INTEGER NOT NULL,
    message TEXT NOT NULL,            -- messages.key of its first turn
    language TEXT NOT NULL,
    room TEXT NOT NULL,               -- a key of rooms.toml, or empty
    score REAL NOT NULL,
    work_room TEXT NOT NULL,
    work_score REAL NOT NULL,
    collective INTEGER NOT NULL,
    terms TEXT NOT NULL,              -- the lists are separated by spaces
    subjects TEXT NOT NULL,
    names TEXT NOT NULL,
    cues TEXT NOT NULL,               -- kind:name
    speakers TEXT NOT NULL,
    listed TEXT NOT NULL DEFAULT '',  -- the projects and people of palace.toml that it names
    ruled TEXT NOT NULL DEFAULT '',   -- wing/room by the rules of palace.toml; either may be empty
    inferred TEXT NOT NULL DEFAULT '',
    place TEXT NOT NULL DEFAULT '',   -- after overrides and renames, but before `filings`
    PRIMARY KEY (conversation, topic)
);
