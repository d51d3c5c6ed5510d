-- That someone endorses or disputes a record. Each has one say on it, and a later one replaces it.
CREATE TABLE assessments (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    user_id TEXT NOT NULL,  -- The end user that it was made for. Empty for none.
    actor TEXT NOT NULL,  -- The key or person that made it.
    name TEXT NOT NULL,  -- What its author calls itself. Agents may share a key.
    type TEXT NOT NULL CHECK (type IN ('endorsement', 'dispute')),
    version INTEGER NOT NULL,  -- Of the record, at the time.
    made_at INTEGER NOT NULL CHECK (made_at BETWEEN 0 AND 2e17),
    outcome TEXT CHECK (outcome IN ('dismissed', 'corrected', 'upheld')),  -- Of a dispute's review.
    reviewer TEXT,
    reason TEXT NOT NULL,
    PRIMARY KEY (record, user_id, actor, name)
) STRICT;
CREATE INDEX open_disputes ON assessments (record) WHERE type = 'dispute' AND outcome IS NULL;
CREATE INDEX assessments_by_user ON assessments (user_id) WHERE user_id != '';

CREATE TRIGGER assessor_erased AFTER UPDATE OF user_id ON users WHEN new.user_id IS NULL BEGIN
    DELETE FROM assessments WHERE user_id = old.user_id AND user_id != '';
END;

-- Or whoever may restore a record could overrule its review.
CREATE TRIGGER upheld_dispute_reopened AFTER UPDATE OF status ON records
WHEN new.status IN ('active', 'proposed') AND old.status != new.status BEGIN
    UPDATE assessments SET outcome = NULL, reviewer = NULL
    WHERE record = new.pk AND outcome = 'upheld';
END;
