CREATE TABLE paused_automations (
    automation TEXT PRIMARY KEY,
    at INTEGER NOT NULL,
    actor TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- One for each run of an automation. It holds counts and Quoth's own words, and names no end user.
CREATE TABLE receipts (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,
    automation TEXT NOT NULL,
    cause TEXT NOT NULL,
    actor TEXT,
    started_at INTEGER NOT NULL,
    job INTEGER,  -- With `attempt`, the lease of a run that is a job.
    attempt INTEGER,
    held_until INTEGER,  -- The lease of any other.
    ended_at INTEGER,
    outcome TEXT,
    detail TEXT,
    read INTEGER NOT NULL DEFAULT 0,
    added INTEGER NOT NULL DEFAULT 0,
    displaced INTEGER NOT NULL DEFAULT 0,
    revoked INTEGER NOT NULL DEFAULT 0,
    erased INTEGER NOT NULL DEFAULT 0,
    erased_derived INTEGER NOT NULL DEFAULT 0,
    model TEXT,
    calls INTEGER NOT NULL DEFAULT 0,
    tokens INTEGER DEFAULT 0,  -- Null if it is not known, as is the cost.
    cost_usd REAL DEFAULT 0
) STRICT;
CREATE INDEX receipts_by_automation ON receipts (automation);
CREATE INDEX receipts_by_job ON receipts (job, attempt) WHERE job IS NOT NULL;

-- The first of the records behind each of a receipt's counts.
CREATE TABLE receipt_records (
    receipt INTEGER NOT NULL REFERENCES receipts ON DELETE CASCADE,
    part TEXT NOT NULL,
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    PRIMARY KEY (receipt, part, record)
) STRICT, WITHOUT ROWID;
CREATE INDEX receipt_records_by_record ON receipt_records (record);
