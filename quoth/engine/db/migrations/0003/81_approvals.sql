-- The approvals that a record has so far, while it waits for more.
CREATE TABLE approvals (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    holder TEXT NOT NULL,  -- Who stands behind the credential. Each counts once.
    reviewer TEXT NOT NULL,
    approved_at INTEGER NOT NULL,
    PRIMARY KEY (record, holder)
) STRICT, WITHOUT ROWID;

-- An approval is of one version, in one review.
CREATE TRIGGER approvals_restarted AFTER UPDATE OF version, status ON records BEGIN
    DELETE FROM approvals WHERE record = new.pk;
END;
