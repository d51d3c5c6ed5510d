-- Times are microseconds since 1970 in UTC. `pk` is a row's number inside this file. Where it is
-- AUTOINCREMENT, an index in some process's memory may still hold it, so it is never reused.

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE secrets (
    name TEXT PRIMARY KEY,
    value BLOB NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO secrets VALUES ('tombstones', randomblob(32));

CREATE TABLE users (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id TEXT UNIQUE,  -- Empty for the unnamed user. Null while the user is being erased.
    pseudonym TEXT NOT NULL UNIQUE DEFAULT (lower(hex(randomblob(8))))
) STRICT;

CREATE TABLE records (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,  -- Also the order of arrival.
    id TEXT NOT NULL UNIQUE,
    audience INTEGER NOT NULL,  -- Who can recall it: its user's pk, or 0 when it is shared.
    status TEXT NOT NULL DEFAULT 'active',  -- 'erased' hides it until it has been scrubbed.
    status_at INTEGER,  -- When someone last changed its status.
    kind TEXT NOT NULL,
    derived INTEGER NOT NULL,  -- It has `derived_from` links.
    version INTEGER NOT NULL,  -- The latest.
    scope TEXT NOT NULL,
    user_id TEXT NOT NULL,  -- Empty for the unnamed user.
    session_id TEXT NOT NULL,  -- Empty for none.
    thread INTEGER NOT NULL,  -- One number for a session's records. Any other record has its own.
    agent_id TEXT,
    workspace TEXT,
    external_id TEXT,
    role TEXT NOT NULL,
    speaker TEXT,
    key TEXT,
    occurred_at INTEGER NOT NULL,
    utc_offset INTEGER NOT NULL,  -- Of occurred_at as the caller wrote it, in seconds.
    recorded_at INTEGER NOT NULL,
    expires_at INTEGER,
    provenance TEXT
) STRICT;
CREATE INDEX records_by_audience ON records (audience, thread);
CREATE INDEX records_by_session ON records (session_id, user_id, occurred_at);
CREATE INDEX records_by_user ON records (user_id, occurred_at);
CREATE INDEX records_by_time ON records (occurred_at);
CREATE INDEX records_to_scrub ON records (status) WHERE status = 'erased';
CREATE INDEX records_by_agent ON records (agent_id) WHERE agent_id IS NOT NULL;
CREATE INDEX records_by_workspace ON records (workspace) WHERE workspace IS NOT NULL;
CREATE UNIQUE INDEX records_by_external_id ON records (external_id, user_id, session_id)
    WHERE external_id IS NOT NULL;

CREATE TABLE versions (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    version INTEGER NOT NULL,
    origin TEXT NOT NULL,  -- 'write' when its source sent it, 'edit' when someone corrected it.
    recorded_at INTEGER NOT NULL,
    content_hash BLOB NOT NULL,  -- SHA-256 of the text.
    tags TEXT NOT NULL,
    metadata TEXT NOT NULL,
    text TEXT NOT NULL,  -- Last, so that reading the other columns skips it.
    PRIMARY KEY (record, version)
) STRICT;
CREATE INDEX versions_by_hash ON versions (content_hash);

CREATE TABLE links (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    type TEXT NOT NULL,
    target INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    PRIMARY KEY (record, type, target)
) STRICT, WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target);
