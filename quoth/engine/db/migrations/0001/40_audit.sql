CREATE TABLE audit (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    pseudonym TEXT,
    detail TEXT NOT NULL,
    hash BLOB NOT NULL,  -- Of the hash before it and the columns above.
    reason TEXT
) STRICT;
CREATE INDEX audit_by_action ON audit (action);
CREATE INDEX audit_by_pseudonym ON audit (pseudonym) WHERE pseudonym IS NOT NULL;
CREATE TRIGGER audit_is_kept BEFORE DELETE ON audit BEGIN
    SELECT raise(ABORT, 'The audit trail is append-only.');
END;
CREATE TRIGGER audit_is_fixed BEFORE UPDATE OF seq, at, actor, action, pseudonym, detail, hash
ON audit BEGIN
    SELECT raise(ABORT, 'The audit trail is append-only.');
END;
CREATE TRIGGER audit_reason_is_only_erased BEFORE UPDATE OF reason ON audit
WHEN new.reason IS NOT NULL BEGIN
    SELECT raise(ABORT, 'The audit trail is append-only.');
END;

-- The entries about each record. It outlives the record, so it is no foreign key.
CREATE TABLE audited (
    record INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    PRIMARY KEY (record, seq)
) STRICT, WITHOUT ROWID;
