-- The records that wait for a compiler. Their jobs follow from these rows.
CREATE TABLE backlog (
    record INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    kind TEXT NOT NULL,  -- Of the job.
    subject INTEGER NOT NULL,  -- Its thread or, for consolidation, its audience.
    priority INTEGER NOT NULL
) STRICT;
CREATE INDEX backlog_by_subject ON backlog (kind, subject);

-- The work that has been done on a record's present text.
CREATE TABLE compiled (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    kind TEXT NOT NULL,
    resume_at INTEGER,  -- Where to go on from, in a record too long for one call.
    PRIMARY KEY (record, kind)
) STRICT, WITHOUT ROWID;

-- What a purge may take. Provenance cannot say, since callers write that too.
CREATE TABLE compiler_records (
    record INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE
) STRICT;

-- What a compiler may read, and the kind of job that does. Tools and system prompts are no one's
-- own words.
CREATE VIEW compilable AS
SELECT * FROM (
    SELECT r.pk AS record, r.thread, CASE
        WHEN r.kind IN ('fact', 'summary', 'lesson') THEN NULL
        WHEN EXISTS (SELECT 1 FROM json_each(v.tags) WHERE value = 'mistake') THEN 'lesson'
        WHEN r.kind IN ('message', 'note') AND r.role IN ('user', 'assistant') THEN 'compile'
    END AS kind
    FROM records r JOIN versions v ON v.record = r.pk AND v.version = r.version
    WHERE r.status = 'active'
) c WHERE kind IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM compiled d WHERE (d.record, d.kind) = (c.record, c.kind) AND d.resume_at IS NULL
);

CREATE TRIGGER written_for_compiler AFTER INSERT ON versions
WHEN (SELECT value FROM settings WHERE name = 'mode') = '"intelligence"' BEGIN
    INSERT INTO backlog SELECT record, kind, thread, 0 FROM compilable WHERE record = new.record
    ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER rewritten_for_compiler AFTER INSERT ON versions WHEN new.version > 1 BEGIN
    DELETE FROM compiled WHERE record = new.record AND new.content_hash != (
        SELECT content_hash FROM versions WHERE record = new.record AND version = new.version - 1);
END;

CREATE TRIGGER changed_for_compiler AFTER UPDATE OF version, status, expires_at ON records
WHEN new.status = 'active' AND new.kind NOT IN ('fact', 'summary', 'lesson')
    AND (SELECT value FROM settings WHERE name = 'mode') = '"intelligence"' BEGIN
    DELETE FROM backlog WHERE record = new.pk;
    INSERT INTO backlog SELECT record, kind, thread, 0 FROM compilable WHERE record = new.pk;
END;

-- A session gets three quiet seconds to settle, and one that is never quiet waits thirty.
CREATE TRIGGER backlog_added AFTER INSERT ON backlog BEGIN
    INSERT INTO jobs (kind, subject, payload, priority, due_at, created_at)
    SELECT new.kind, new.subject, '{}', new.priority, iif(new.priority, 0, now + 3000000), now
    FROM (SELECT CAST(unixepoch('subsec') * 1000000 AS INTEGER) AS now) WHERE true
    ON CONFLICT DO UPDATE SET
        priority = min(priority, excluded.priority),
        due_at = max(due_at, min(excluded.due_at, created_at + 30000000))
    WHERE status = 'pending';
END;

-- Models' answers, so that the same input is paid for once.
CREATE TABLE answers (
    pk INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    answer TEXT NOT NULL
) STRICT;

-- Every record that the model was shown, and every one that was made from its answer.
CREATE TABLE answer_records (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    answer INTEGER NOT NULL REFERENCES answers ON DELETE CASCADE,
    PRIMARY KEY (record, answer)
) STRICT, WITHOUT ROWID;
CREATE INDEX answer_records_by_answer ON answer_records (answer);

CREATE TRIGGER answers_erased AFTER UPDATE OF status ON records WHEN new.status = 'erased' BEGIN
    DELETE FROM answers WHERE pk IN (SELECT answer FROM answer_records WHERE record = new.pk);
END;

CREATE TABLE ledger (
    day TEXT NOT NULL,  -- In UTC.
    compiler TEXT NOT NULL,
    model TEXT NOT NULL,
    purpose TEXT NOT NULL,
    calls INTEGER NOT NULL,
    cached INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost_usd REAL NOT NULL,
    uncounted_calls INTEGER NOT NULL,
    unpriced_calls INTEGER NOT NULL,
    kept INTEGER NOT NULL,
    dropped INTEGER NOT NULL,
    PRIMARY KEY (day, compiler, model, purpose)
) STRICT, WITHOUT ROWID;

-- The results that were lately entered in the ledger.
CREATE TABLE charges (
    id TEXT PRIMARY KEY,
    at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX charges_by_time ON charges (at);

CREATE TABLE cooldowns (
    compiler TEXT PRIMARY KEY,
    reason TEXT NOT NULL,
    until INTEGER NOT NULL,
    strikes INTEGER NOT NULL  -- Failures in a row.
) STRICT, WITHOUT ROWID;
