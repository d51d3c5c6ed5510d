-- What an in-memory index must read again to agree with the file. Triggers write it, so no write
-- can forget to.
CREATE TABLE changes (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    audience INTEGER NOT NULL,
    record INTEGER NOT NULL,
    vector_only INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX changes_by_audience ON changes (audience);
CREATE TRIGGER changes_pruned AFTER INSERT ON changes WHEN new.seq % 1000 = 0 BEGIN
    DELETE FROM changes WHERE seq <= new.seq - 100000;
END;
CREATE TRIGGER record_added AFTER INSERT ON records BEGIN
    INSERT INTO changes (audience, record) VALUES (new.audience, new.pk);
END;
CREATE TRIGGER record_changed AFTER UPDATE ON records BEGIN
    INSERT INTO changes (audience, record)
    SELECT old.audience, old.pk UNION SELECT new.audience, new.pk
    UNION SELECT r.audience, r.pk FROM links l JOIN records r ON r.pk = l.record
    WHERE l.target = new.pk AND l.type = 'derived_from';
END;
CREATE TRIGGER record_removed AFTER DELETE ON records BEGIN
    INSERT INTO changes (audience, record) VALUES (old.audience, old.pk);
END;
CREATE TRIGGER vector_added AFTER INSERT ON vectors BEGIN
    INSERT INTO changes (audience, record, vector_only)
    SELECT r.audience, r.pk, 1 FROM passages p JOIN records r ON r.pk = p.record
    WHERE p.pk = new.passage;
END;
