-- One refit of the ranker's weights. It holds numbers alone: no text, and no user or record.
CREATE TABLE tunings (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,  -- Its version.
    caller TEXT NOT NULL,
    depth INTEGER NOT NULL,  -- How many hits count.
    receipt INTEGER,
    status TEXT NOT NULL DEFAULT 'pending',
    steps INTEGER NOT NULL DEFAULT 0,
    done INTEGER NOT NULL DEFAULT 0,
    baseline INTEGER REFERENCES tunings,  -- What it was compared with. Null for the defaults.
    comparison TEXT,  -- As JSON, like the next two.
    weights TEXT,  -- By the signal's name.
    folds TEXT,  -- The weights without each fold, so that a later fit can be compared fairly.
    in_use INTEGER NOT NULL DEFAULT 0,
    replaced INTEGER REFERENCES tunings,  -- What undoing it goes back to. Null for the defaults.
    error TEXT,
    started_at INTEGER NOT NULL,
    finished_at INTEGER,
    applied_at INTEGER
) STRICT;
CREATE UNIQUE INDEX tunings_in_use ON tunings (in_use) WHERE in_use;
CREATE INDEX tunings_unfinished ON tunings (pk) WHERE finished_at IS NULL;
