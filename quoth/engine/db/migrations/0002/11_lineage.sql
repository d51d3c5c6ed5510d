-- The sources whose state decides whether a derived record is visible: db/lineage.py.
CREATE TABLE ancestors (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    ancestor INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    PRIMARY KEY (record, ancestor)
) STRICT, WITHOUT ROWID;

CREATE INDEX ancestors_by_ancestor ON ancestors (ancestor);

-- Format 1 linked a record to every source of its sources.
INSERT INTO ancestors SELECT record, target FROM links WHERE type = 'derived_from';

-- Sources that have changed in this transaction. It is empty again before the commit.
CREATE TABLE changed_sources (record INTEGER PRIMARY KEY) STRICT;

CREATE TRIGGER source_record_changed
AFTER UPDATE OF status, expires_at, occurred_at, scope, agent_id, workspace, audience, user_id
ON records WHEN EXISTS (SELECT 1 FROM links WHERE target = new.pk AND type = 'derived_from') BEGIN
    INSERT OR IGNORE INTO changed_sources VALUES (new.pk);
END;
