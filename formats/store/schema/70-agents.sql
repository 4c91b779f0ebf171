-- Specialist agents. Part of the record. A diary entry is a conversation of kind 'diary' whose `grp` is the agent.
CREATE TABLE agents (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    wing TEXT NOT NULL,
    focus TEXT NOT NULL
) WITHOUT ROWID;

CREATE INDEX conversations_by_agent ON conversations (grp COLLATE NOCASE, started) WHERE kind = 'diary';

-- For hooks, which go from a chat's folder to its wing.
CREATE INDEX conversations_by_project ON conversations (project, updated) WHERE project != '';
