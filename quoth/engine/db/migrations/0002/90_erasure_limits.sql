-- A tombstone is as hidden as the scope of its record: erasure/tombstones.py.
ALTER TABLE erased_records ADD COLUMN scope TEXT;  -- A keyed hash. Null, from format 1, is any.
ALTER TABLE tombstones RENAME TO tombstones_before;
CREATE TABLE tombstones (
    digest BLOB NOT NULL,
    id TEXT NOT NULL,
    version INTEGER NOT NULL,
    PRIMARY KEY (digest, id)
) STRICT, WITHOUT ROWID;
INSERT INTO tombstones SELECT * FROM tombstones_before;
DROP TABLE tombstones_before;

ALTER TABLE erasures ADD COLUMN run TEXT;  -- The id of the run that it deleted, for a restore.

-- Another user's guard run, or one that other decisions had a say in, loses only these findings.
-- An override's reason may quote the decision that it excused.
DROP TRIGGER guard_runs_forget_decision;
CREATE TRIGGER guard_runs_forget_decision AFTER UPDATE OF status ON records
WHEN new.status = 'erased' AND new.kind = 'decision' BEGIN
    DELETE FROM guard_runs WHERE pk IN (SELECT run FROM guard_findings WHERE record = new.pk)
    AND (user = (SELECT pk FROM users WHERE user_id = new.user_id) OR user IS NULL AND NOT EXISTS (
        SELECT 1 FROM guard_findings WHERE run = guard_runs.pk AND record != new.pk));
    UPDATE overrides SET reason = '[erased]'
    WHERE run IN (SELECT run FROM guard_findings WHERE record = new.pk AND level = 'overridden');
    DELETE FROM guard_findings WHERE record = new.pk;
END;
