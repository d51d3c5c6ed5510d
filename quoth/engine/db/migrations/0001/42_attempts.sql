-- Writes that came with an idempotency key: store/attempts.py.
CREATE TABLE attempts (
    pk INTEGER PRIMARY KEY,  -- Also the order in which they expire.
    name BLOB NOT NULL UNIQUE,  -- A keyed hash of the caller and their idempotency key.
    at INTEGER NOT NULL,
    request BLOB,  -- A keyed hash. This and the outcome go when one of its records is erased.
    outcome TEXT  -- JSON of ids and numbers, never of text.
) STRICT;

CREATE TABLE attempt_records (
    attempt INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE,
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    PRIMARY KEY (attempt, record)
) STRICT, WITHOUT ROWID;
CREATE INDEX attempts_by_record ON attempt_records (record);

CREATE TRIGGER attempt_erased AFTER UPDATE OF status ON records WHEN new.status = 'erased' BEGIN
    UPDATE attempts SET request = NULL, outcome = NULL
    WHERE request IS NOT NULL AND pk IN (SELECT attempt FROM attempt_records WHERE record = new.pk);
END;
