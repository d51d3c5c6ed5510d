-- What the calls that are under way may still cost. One whose process died lapses at `until`.
CREATE TABLE reservations (
    id TEXT PRIMARY KEY,
    tokens INTEGER NOT NULL,
    cost_usd REAL NOT NULL,
    until INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
