-- Running counts, so that figures and lists of users cost the same however large a memory grows.
-- Facts, summaries and lessons are not counted. A row goes, name and all, with its last record.
CREATE TABLE tallies (
    type TEXT NOT NULL,  -- user, session, agent, workspace, scope, or day (of recorded_at).
    name TEXT NOT NULL,
    user_id TEXT NOT NULL,  -- A session's user. Empty for the other types.
    records INTEGER NOT NULL,  -- With the status 'active', whether or not they have expired.
    held INTEGER NOT NULL,  -- With any status but 'erased'.
    last_at INTEGER NOT NULL,
    PRIMARY KEY (type, name, user_id)
) STRICT, WITHOUT ROWID;
CREATE TRIGGER tally_emptied AFTER UPDATE OF held ON tallies WHEN new.held = 0 BEGIN
    DELETE FROM tallies WHERE (type, name, user_id) = (new.type, new.name, new.user_id);
END;

-- Inserting a record's pk here adds it to its tallies, or takes it away.
CREATE VIEW tallying (record, sign) AS SELECT 0, 0 WHERE 0;
CREATE TRIGGER tally INSTEAD OF INSERT ON tallying BEGIN
    INSERT INTO tallies
    SELECT * FROM (
        SELECT t.column1, CASE t.column1
                WHEN 'user' THEN user_id WHEN 'session' THEN nullif(session_id, '')
                WHEN 'agent' THEN agent_id WHEN 'workspace' THEN workspace WHEN 'scope' THEN scope
                ELSE date(recorded_at / 1000000, 'unixepoch') END AS name,
            iif(t.column1 = 'session', user_id, ''), new.sign * (status = 'active'), new.sign,
            occurred_at
        FROM records CROSS JOIN
            (VALUES ('user'), ('session'), ('agent'), ('workspace'), ('scope'), ('day')) t
        WHERE pk = new.record AND status != 'erased' AND kind NOT IN ('fact', 'summary', 'lesson')
    ) WHERE name IS NOT NULL
    ON CONFLICT DO UPDATE SET records = records + excluded.records, held = held + excluded.held,
        last_at = max(last_at, excluded.last_at);
END;
CREATE TRIGGER tally_added AFTER INSERT ON records BEGIN
    INSERT INTO tallying VALUES (new.pk, 1);
END;
CREATE TRIGGER tally_changing BEFORE UPDATE OF status, user_id, scope ON records BEGIN
    INSERT INTO tallying VALUES (old.pk, -1);
END;
CREATE TRIGGER tally_changed AFTER UPDATE OF status, user_id, scope ON records BEGIN
    INSERT INTO tallying VALUES (new.pk, 1);
END;
CREATE TRIGGER tally_removed BEFORE DELETE ON records BEGIN
    INSERT INTO tallying VALUES (old.pk, -1);
END;

-- The records that can be hidden while their own status is still 'active'.
CREATE INDEX records_expiring ON records (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX records_derived ON records (kind) WHERE derived;
