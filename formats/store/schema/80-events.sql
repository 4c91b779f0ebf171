-- The record: feedback, and what a model was paid to answer.

-- Each time that a memory was found, opened or pushed. It holds ids, and no text.
CREATE TABLE usage (
    item TEXT NOT NULL,               -- the id of a drawer, closet, event, lesson or note; or empty
    signal TEXT NOT NULL,             -- found, opened, shown or prefetched
    chat TEXT NOT NULL,               -- the conversations.id that it was pushed into, or empty
    time REAL NOT NULL,
    tokens INTEGER NOT NULL,
    PRIMARY KEY (chat, item, signal, time)
) WITHOUT ROWID;

-- Outlives the ids of drawers and closets, which change as a chat grows.
CREATE TABLE last_uses (
    conversation INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    time REAL NOT NULL
);

-- An answer draws on the text of its own conversation alone, and may quote it.
CREATE TABLE model_answers (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    content TEXT NOT NULL,            -- a hash of the task and the text that was sent
    answer TEXT NOT NULL,             -- JSON
    PRIMARY KEY (conversation, content)
) WITHOUT ROWID;
CREATE INDEX model_answers_by_content ON model_answers (content);

-- Derived, from here on. A time of 0 is unknown. `tokens` is the most that the row's line costs when pushed.

CREATE TABLE events (
    n INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    position INTEGER NOT NULL,
    parent TEXT NOT NULL,             -- the id of the event that this is a part of, or empty
    project TEXT NOT NULL,
    kind TEXT NOT NULL,
    intent TEXT NOT NULL,
    result TEXT NOT NULL,
    left_as TEXT NOT NULL,            -- `outcome` and `closed_by` as its own chat left them
    left_to TEXT NOT NULL,
    outcome TEXT NOT NULL,
    closed_by TEXT NOT NULL,          -- the id of the event that finished or overturned it, or empty
    started REAL NOT NULL,
    ended REAL NOT NULL,
    calls TEXT NOT NULL,              -- JSON: traces.key of each of its own tool calls
    files TEXT NOT NULL,              -- JSON: the paths that it and its parts edited
    weight REAL NOT NULL,
    tokens INTEGER NOT NULL
);
CREATE INDEX events_by_conversation ON events (conversation, position);
CREATE INDEX events_by_project ON events (project, outcome, ended);

CREATE TABLE event_drawers (
    event INTEGER NOT NULL REFERENCES events ON DELETE CASCADE,
    drawer INTEGER NOT NULL REFERENCES drawers ON DELETE CASCADE,
    PRIMARY KEY (event, drawer)
) WITHOUT ROWID;
CREATE INDEX event_drawers_by_drawer ON event_drawers (drawer);

CREATE TABLE event_anchors (
    kind TEXT NOT NULL,               -- edited, read, error or word; the other kinds tell what overturned what
    anchor TEXT NOT NULL,
    event INTEGER NOT NULL REFERENCES events ON DELETE CASCADE,
    PRIMARY KEY (kind, anchor, event)
) WITHOUT ROWID;
CREATE INDEX event_anchors_by_event ON event_anchors (event);

-- An error that an event met, however many times in a row, and what got past it.
CREATE TABLE walls (
    event INTEGER NOT NULL REFERENCES events ON DELETE CASCADE,
    position INTEGER NOT NULL,
    time REAL NOT NULL,
    signatures TEXT NOT NULL,         -- JSON, the most telling first
    error TEXT NOT NULL,
    fix TEXT NOT NULL,                -- empty if nothing solved it
    steps TEXT NOT NULL,              -- JSON: [run or edit, command or path] for each step of the fix
    tried TEXT NOT NULL,              -- JSON: the same, for the steps that did not help
    fixed_in TEXT NOT NULL,           -- the id of the event that made the fix
    tokens INTEGER NOT NULL,
    PRIMARY KEY (event, position)
) WITHOUT ROWID;

CREATE TABLE lessons (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,            -- empty once promoted to every project
    signature TEXT NOT NULL,
    signatures TEXT NOT NULL,         -- JSON
    error TEXT NOT NULL,
    fix TEXT NOT NULL,
    steps TEXT NOT NULL,              -- JSON
    times INTEGER NOT NULL,
    time REAL NOT NULL,
    retired INTEGER NOT NULL,
    events TEXT NOT NULL,             -- JSON: their ids, oldest first
    tokens INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX lessons_by_project ON lessons (project, signature);

-- "Next time, do X."
CREATE TABLE next_notes (
    id TEXT PRIMARY KEY,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    project TEXT NOT NULL,
    time REAL NOT NULL,
    role TEXT NOT NULL,
    text TEXT NOT NULL,
    files TEXT NOT NULL,              -- JSON
    closed_by TEXT NOT NULL,          -- the id of the event that did it, or empty
    tokens INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX next_notes_by_project ON next_notes (project, time);
CREATE INDEX next_notes_by_conversation ON next_notes (conversation);

-- What came of a memory that was pushed into a chat.
CREATE TABLE verdicts (
    chat TEXT NOT NULL,
    item TEXT NOT NULL,
    verdict TEXT NOT NULL,            -- cited, taken_up, ignored, or not_needed for a fix whose error never came
    hit INTEGER,                      -- whether the chat touched its files; NULL unless it was prefetched
    time REAL NOT NULL,
    PRIMARY KEY (chat, item)
) WITHOUT ROWID;

-- Each memory that has any evidence. Its salience is its own weight plus `lift`.
CREATE TABLE salience (
    item TEXT PRIMARY KEY,
    lift REAL NOT NULL,
    used REAL NOT NULL                -- when it was last found, opened, cited or taken up; or 0
) WITHOUT ROWID;
