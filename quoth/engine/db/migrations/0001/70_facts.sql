-- The exact characters that support a derived record. Each source is also in its `links`.
CREATE TABLE citations (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    source INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    version INTEGER NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    PRIMARY KEY (record, source, start, end)
) STRICT, WITHOUT ROWID;
CREATE INDEX citations_by_source ON citations (source);

CREATE INDEX records_by_key ON records (audience, key, occurred_at) WHERE key IS NOT NULL;
CREATE INDEX records_distilled ON records (kind, occurred_at)
    WHERE kind IN ('fact', 'summary', 'lesson');
CREATE INDEX records_distilled_by_user ON records (user_id, kind, occurred_at)
    WHERE kind IN ('fact', 'summary', 'lesson');

-- That one fact gives way to another, where their keys do not say so. An undone verdict is kept,
-- so that it is not made again.
CREATE TABLE verdicts (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    winner INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    verdict TEXT NOT NULL,  -- 'superseded' or 'duplicate'.
    judge TEXT NOT NULL,
    judged_at INTEGER NOT NULL,
    undone_at INTEGER,
    PRIMARY KEY (record, winner)
) STRICT, WITHOUT ROWID;
CREATE INDEX verdicts_by_winner ON verdicts (winner);
CREATE INDEX verdicts_by_time ON verdicts (judged_at);

-- Who put forward each record that needed approval, and who decided on it.
CREATE TABLE proposals (
    record INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    proposer TEXT NOT NULL,
    reviewer TEXT,
    reviewed_at INTEGER
) STRICT;
CREATE INDEX records_proposed ON records (status, occurred_at) WHERE status = 'proposed';
