-- Specialist agents. Part of the record. A diary entry is a conversation of kind 'diary' whose `grp` is the agent.
CREATE TABLE agents (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    wing TEXT NOT NULL,
    focus TEXT NOT NULL
) WITHOUT ROWID;

CREATE INDEX conversations_by_agent ON conversations (grp COLLATE NOCASE, started) WHERE kind = 'diary';

-- For hooks, which go from a chat's folder to its wing.
CREATE INDEX conversations_by_project ON conversations (project, updated) WHERE project != '';

-- For hooks, which go from a name in a prompt to what stands about it.
CREATE INDEX facts_by_subject ON facts (subject) WHERE valid_to IS NULL AND weight > 0;
CREATE INDEX facts_by_object ON facts (object) WHERE valid_to IS NULL AND weight > 0;
CREATE INDEX facts_retiring ON facts (retires, valid_from) WHERE retires != '';
