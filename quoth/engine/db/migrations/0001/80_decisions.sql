-- The code that a decision is about. Its text, owner and status are its record's.
CREATE TABLE anchors (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    -- A confirmation keeps the earlier anchor until the default branch has the new code.
    role TEXT NOT NULL CHECK (role IN ('current', 'earlier')),
    path TEXT NOT NULL,
    symbol TEXT NOT NULL,
    hash TEXT NOT NULL,
    base_commit TEXT,
    landed INTEGER NOT NULL,
    PRIMARY KEY (record, role)
) STRICT, WITHOUT ROWID;

CREATE TABLE decision_rules (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    kind TEXT NOT NULL CHECK (kind IN ('forbid', 'require')),
    phrase TEXT NOT NULL CHECK (trim(phrase) != ''),
    paths TEXT NOT NULL,  -- One glob to a line.
    PRIMARY KEY (record, kind, phrase, paths)
) STRICT, WITHOUT ROWID;

-- How the anchor last stood on the default branch. It is not exported, so an imported decision is
-- checked again.
CREATE TABLE sightings (
    record INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    freshness TEXT NOT NULL,
    branch TEXT NOT NULL,
    tip TEXT,  -- Null once the anchor has changed, so that the same commit is looked at again.
    committed_at INTEGER NOT NULL,
    checked_at INTEGER NOT NULL
) STRICT;

-- A check of one change. It holds no line of code.
CREATE TABLE guard_runs (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    user INTEGER REFERENCES users ON DELETE CASCADE,  -- Null unless the key was bound to one.
    at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    workspace TEXT NOT NULL,
    branch TEXT,
    change TEXT NOT NULL,
    files INTEGER NOT NULL,
    verdict TEXT NOT NULL
) STRICT;
CREATE INDEX guard_runs_by_change ON guard_runs (change);
CREATE INDEX guard_runs_by_time ON guard_runs (at);
CREATE INDEX guard_runs_by_user ON guard_runs (user);

CREATE TABLE guard_findings (
    run INTEGER NOT NULL REFERENCES guard_runs ON DELETE CASCADE,
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    level TEXT NOT NULL,
    kind TEXT NOT NULL,
    path TEXT NOT NULL,
    line INTEGER
) STRICT;
CREATE INDEX guard_findings_by_run ON guard_findings (run);
CREATE INDEX guard_findings_by_record ON guard_findings (record);

CREATE TABLE overrides (
    run INTEGER PRIMARY KEY REFERENCES guard_runs ON DELETE CASCADE,
    user INTEGER REFERENCES users ON DELETE CASCADE,  -- If set, it holds for that user alone.
    at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    person TEXT NOT NULL,
    reason TEXT NOT NULL
) STRICT;
CREATE INDEX overrides_by_user ON overrides (user);

-- An override's reason may quote the decision, and a run names its paths.
CREATE TRIGGER guard_runs_forget_decision AFTER UPDATE OF status ON records
WHEN new.status = 'erased' AND new.kind = 'decision' BEGIN
    DELETE FROM guard_runs WHERE pk IN (SELECT run FROM guard_findings WHERE record = new.pk);
END;
