-- The log: what was written through the server. A row holds totals, not increments, and replaces
-- whatever a model has under the same key, so no event counts twice whichever model is loaded.

-- One row: the number of writes so far. Every other row has the position of its last change.
CREATE TABLE log (position INTEGER NOT NULL);
INSERT INTO log VALUES (0);

CREATE TABLE feedback (
    user TEXT NOT NULL,
    item TEXT NOT NULL,
    kind TEXT NOT NULL, -- as models spell it
    type TEXT NOT NULL, -- as the client did
    value REAL, -- the rating, or the number of events; NULL once deleted
    first_time REAL,
    last_time REAL,
    due REAL, -- a delayed write-back counts from this time
    remarks TEXT, -- Labels and Comment, in JSON
    position INTEGER NOT NULL,
    PRIMARY KEY (user, item, kind)
) WITHOUT ROWID;
CREATE INDEX feedback_by_item ON feedback (item);

CREATE TABLE kinds (kind TEXT PRIMARY KEY) WITHOUT ROWID;

-- Users (side 0) and items (side 1). Everyone with feedback has a row.
CREATE TABLE entities (
    side INTEGER NOT NULL,
    id TEXT NOT NULL,
    document TEXT, -- the fields that were written, in JSON; the others are as the model has them
    is_hidden INTEGER NOT NULL DEFAULT 0,
    is_deleted INTEGER NOT NULL DEFAULT 0,
    was_deleted INTEGER NOT NULL DEFAULT 0, -- for good: what a model holds of it is void
    position INTEGER NOT NULL, -- for a user, also of their latest feedback
    PRIMARY KEY (side, id)
) WITHOUT ROWID;
CREATE INDEX entities_deleted ON entities (side) WHERE was_deleted;

PRAGMA application_id = 1952997751; -- "thaw"
PRAGMA user_version = 1;
