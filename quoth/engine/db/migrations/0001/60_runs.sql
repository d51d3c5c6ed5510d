-- One row for each recall. It is kept narrow, as lists and searches read many.
CREATE TABLE runs (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    at INTEGER NOT NULL,  -- When it began.
    user INTEGER REFERENCES users ON DELETE CASCADE,  -- Null when it searched every user.
    caller TEXT NOT NULL,
    via TEXT NOT NULL,
    reason TEXT,  -- Why it was empty.
    hits INTEGER NOT NULL,
    milliseconds REAL NOT NULL,
    rating TEXT,
    erased INTEGER NOT NULL,  -- An erasure took the four columns below.
    query_hash BLOB,  -- As in versions.content_hash.
    query TEXT,
    filters TEXT,
    note TEXT
) STRICT;
CREATE INDEX runs_by_time ON runs (at);
CREATE INDEX runs_by_user ON runs (user);
CREATE INDEX runs_by_query ON runs (query_hash) WHERE query_hash IS NOT NULL;
CREATE INDEX runs_by_rating ON runs (rating) WHERE rating IS NOT NULL;
CREATE INDEX runs_empty ON runs (pk) WHERE reason IS NOT NULL;
CREATE INDEX runs_slow ON runs (pk) WHERE milliseconds >= 100;

-- Parameters, ids, offsets, signals and timings, as deflated JSON. Never text: no scan sees inside.
CREATE TABLE run_details (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    details BLOB NOT NULL
) STRICT;

-- The pks of the records that each run returned. A B-tree by record would rewrite a page for each
-- of a run's dozens of records, where FTS5 appends.
CREATE VIRTUAL TABLE returned USING fts5 (
    records, content = '', contentless_delete = 1, detail = none, tokenize = ascii
);
CREATE TRIGGER run_removed AFTER DELETE ON runs BEGIN
    DELETE FROM returned WHERE rowid = old.pk;
END;

-- Two bytes of each erased text's hash, for a few minutes. That cannot name a text, but lets a
-- run that was still waiting in some process be checked against it.
CREATE TABLE erased_lately (
    mark TEXT PRIMARY KEY,
    until INTEGER NOT NULL  -- It applies to the runs that began before this.
) STRICT, WITHOUT ROWID;

CREATE TRIGGER runs_forget_record AFTER UPDATE OF status ON records WHEN new.status = 'erased' BEGIN
    UPDATE runs SET erased = 1, query_hash = NULL, query = NULL, filters = NULL, note = NULL
    WHERE (NOT erased OR note IS NOT NULL) AND pk IN (
        SELECT rowid FROM returned WHERE returned MATCH CAST(new.pk AS TEXT)
        UNION ALL SELECT n.pk FROM versions v JOIN runs n ON n.query_hash = v.content_hash
        WHERE v.record = new.pk
    );
    INSERT OR REPLACE INTO erased_lately
    SELECT lower(hex(substr(content_hash, 1, 2))), CAST((unixepoch('subsec') + 1) * 1e6 AS INTEGER)
    FROM versions WHERE record = new.pk;
END;
CREATE TRIGGER runs_forget_user AFTER UPDATE OF user_id ON users WHEN new.user_id IS NULL BEGIN
    DELETE FROM runs WHERE user = new.pk;
    -- A recall across all users may have named this one in its filters.
    DELETE FROM runs WHERE user IS NULL AND instr(filters, json_quote(old.user_id));
END;
