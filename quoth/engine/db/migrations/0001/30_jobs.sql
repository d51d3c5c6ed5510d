-- A finished job is deleted. A payload holds ids, never text.
CREATE TABLE jobs (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    model TEXT,  -- The model that it needs.
    subject INTEGER,  -- What it is about, for a kind that has one live job for each.
    payload TEXT NOT NULL,
    priority INTEGER NOT NULL,  -- The lowest goes first.
    status TEXT NOT NULL DEFAULT 'pending',  -- Or 'running', or 'failed'.
    attempts INTEGER NOT NULL DEFAULT 0,
    due_at INTEGER NOT NULL,  -- When it may be claimed. For a running job, the end of its lease.
    worker TEXT,
    error TEXT,
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX jobs_in_order ON jobs (kind, model, priority);
CREATE UNIQUE INDEX jobs_by_subject ON jobs (kind, subject)
    WHERE subject IS NOT NULL AND status != 'failed';
CREATE INDEX jobs_by_time ON jobs (kind, due_at) WHERE model IS NULL AND status != 'failed';
