-- A question, and the records that should answer it.
CREATE TABLE cases (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    user INTEGER REFERENCES users ON DELETE CASCADE,  -- Null when it searches every user.
    created_at INTEGER NOT NULL,
    query_hash BLOB NOT NULL,  -- As in versions.content_hash.
    query TEXT NOT NULL,
    parameters TEXT NOT NULL
) STRICT;
CREATE INDEX cases_by_user ON cases (user);
CREATE INDEX cases_by_query ON cases (query_hash);

CREATE TABLE expected (
    test_case INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    PRIMARY KEY (test_case, record)
) STRICT, WITHOUT ROWID;
CREATE INDEX expected_by_record ON expected (record);

-- One pass over the cases. Its figures are fixed when it finishes, and outlive the cases.
CREATE TABLE evaluations (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    caller TEXT NOT NULL,
    label TEXT,
    depth INTEGER NOT NULL,  -- How many hits count.
    last_case INTEGER NOT NULL,  -- Cases added after it was started are not part of it.
    reached INTEGER NOT NULL DEFAULT 0,  -- The last case that is done, and where it resumes.
    cases INTEGER NOT NULL,
    done INTEGER NOT NULL DEFAULT 0,
    keywords_only INTEGER NOT NULL DEFAULT 0,
    recall REAL,
    mrr REAL,
    better INTEGER NOT NULL DEFAULT 0,
    worse INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    started_at INTEGER NOT NULL,
    finished_at INTEGER
) STRICT;
CREATE INDEX evaluations_unfinished ON evaluations (pk) WHERE finished_at IS NULL;

CREATE TABLE outcomes (
    evaluation INTEGER NOT NULL REFERENCES evaluations ON DELETE CASCADE,
    test_case INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    recall REAL NOT NULL,
    rank INTEGER,  -- Of the first expected record.
    recall_before REAL,  -- In the last evaluation of the same depth.
    rank_before INTEGER,
    change INTEGER GENERATED ALWAYS AS (
        iif(recall = recall_before, sign(ifnull(rank_before - rank, 0)), sign(recall - recall_before))
    ),
    PRIMARY KEY (evaluation, test_case)
) STRICT, WITHOUT ROWID;
CREATE INDEX outcomes_by_case ON outcomes (test_case);

CREATE TRIGGER cases_forget_record AFTER UPDATE OF status ON records WHEN new.status = 'erased' BEGIN
    DELETE FROM cases WHERE pk IN (
        SELECT test_case FROM expected WHERE record = new.pk
        UNION ALL SELECT c.pk FROM versions v JOIN cases c ON c.query_hash = v.content_hash
        WHERE v.record = new.pk
    );
END;
CREATE TRIGGER cases_forget_user AFTER UPDATE OF user_id ON users WHEN new.user_id IS NULL BEGIN
    DELETE FROM cases WHERE user = new.pk;
    DELETE FROM cases WHERE user IS NULL AND instr(parameters, json_quote(old.user_id));
END;
