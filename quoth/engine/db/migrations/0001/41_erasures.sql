CREATE TABLE erasures (
    id TEXT PRIMARY KEY,
    audit_seq INTEGER NOT NULL,
    user_seal BLOB,  -- When a whole user was erased: a keyed hash of their user_id.
    for_good INTEGER NOT NULL,  -- It left tombstones.
    erased INTEGER NOT NULL,
    erased_derived INTEGER NOT NULL,
    requested_at INTEGER NOT NULL,
    completed_at INTEGER
) STRICT;
CREATE INDEX erasures_pending ON erasures (id) WHERE completed_at IS NULL;
CREATE INDEX erasures_by_user ON erasures (user_seal) WHERE user_seal IS NOT NULL;

-- The records of a large erasure that are still to be hidden. A row is one transaction's work.
CREATE TABLE erasure_batches (
    pk INTEGER PRIMARY KEY,
    erasure TEXT NOT NULL REFERENCES erasures,
    records TEXT NOT NULL  -- A JSON array of pks.
) STRICT;

-- The last three columns keep an erased message's place in its session: store/tombstones.py.
CREATE TABLE erased_records (
    id TEXT PRIMARY KEY,
    pk INTEGER NOT NULL,
    erasure TEXT NOT NULL REFERENCES erasures,
    session BLOB,
    occurred_at INTEGER,
    turns BLOB
) STRICT, WITHOUT ROWID;
CREATE INDEX erased_by_session ON erased_records (session) WHERE session IS NOT NULL;

CREATE TABLE tombstones (
    digest BLOB PRIMARY KEY,
    id TEXT NOT NULL,
    version INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
