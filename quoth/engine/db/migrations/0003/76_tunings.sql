-- One refit of the ranker's weights. It holds numbers alone: no query, user or record.
CREATE TABLE tunings (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,  -- Its version.
    status TEXT NOT NULL DEFAULT 'pending',
    caller TEXT NOT NULL,
    depth INTEGER NOT NULL,  -- How many hits count.
    receipt INTEGER NOT NULL,
    cases INTEGER NOT NULL,
    rated_runs INTEGER NOT NULL,
    progress REAL NOT NULL DEFAULT 0,
    baseline INTEGER REFERENCES tunings,  -- What it was compared with. Null for the defaults.
    comparison TEXT,  -- As JSON, like the next two.
    weights TEXT,  -- By the signal's name.
    folds TEXT,  -- The weights without each fold, so that a later fit can be compared fairly.
    error TEXT,
    started_at INTEGER NOT NULL,
    finished_at INTEGER,
    applied_at INTEGER
) STRICT;
CREATE UNIQUE INDEX tunings_in_use ON tunings (status) WHERE status = 'in_use';
CREATE INDEX tunings_unfinished ON tunings (pk) WHERE finished_at IS NULL;
