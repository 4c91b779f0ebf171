-- Part of the record. What was forgotten or purged, as hashes alone, so that mining does not bring it back.

-- A hash of a conversation's id or origin, of a message's or trace's key, of one text of a message, or of a title.
CREATE TABLE tombstones (digest TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE phrase_tombstones (
    n INTEGER PRIMARY KEY,
    scope TEXT NOT NULL,              -- the key of the one message that it applies to; empty for all text
    length INTEGER NOT NULL,          -- in characters
    checksum INTEGER NOT NULL,        -- 16 bits, to find where it may stand
    digest TEXT NOT NULL,
    whole_word INTEGER NOT NULL,
    UNIQUE (scope, digest, whole_word)
);
