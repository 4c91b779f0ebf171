-- Derived. The row number is the drawer's. A row may outlive its drawer, so join `drawers`.
CREATE VIRTUAL TABLE drawer_words USING fts5 (
    said,                             -- by people
    rest,                             -- by assistants and bots, and documents
    heading,                          -- the title and the people who speak
    content = '',
    tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE VIRTUAL TABLE drawer_terms USING fts5vocab (drawer_words, instance);

-- The length in characters of what each drawer put in the index. A drawer that is gone leaves its row, which is
-- how stale entries are counted.
CREATE TABLE drawer_sizes (
    drawer INTEGER PRIMARY KEY,
    said INTEGER NOT NULL,
    rest INTEGER NOT NULL
);

-- The closets whose vector is in the index, under `key`. A row may outlive its closet, so join `closets`.
CREATE TABLE closet_vectors (
    key INTEGER NOT NULL,
    closet INTEGER NOT NULL,
    PRIMARY KEY (key, closet)
) WITHOUT ROWID;
