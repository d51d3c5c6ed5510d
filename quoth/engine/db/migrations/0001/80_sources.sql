-- A source is a folder that a client keeps in step. Each section of each file is a record.
CREATE TABLE sources (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE DEFAULT (lower(hex(randomblob(12)))),
    name TEXT NOT NULL,
    user_id TEXT NOT NULL,  -- This and the next three are those of its records.
    audience INTEGER NOT NULL,
    scope TEXT NOT NULL,
    workspace TEXT,
    stale_after_days INTEGER NOT NULL,  -- 0 for never.
    folder TEXT,  -- The client's fingerprint of the folder that it last sent.
    sync TEXT UNIQUE,  -- The latest sync to begin. Only that one may go on.
    unfinished INTEGER NOT NULL DEFAULT 0,
    unavailable TEXT,  -- Why the folder could not be read, at the last try.
    problems INTEGER NOT NULL DEFAULT 0,  -- How many files the last sync could not read.
    synced_at INTEGER,
    UNIQUE (user_id, name)
) STRICT;
CREATE INDEX sources_by_audience ON sources (audience);
CREATE TRIGGER sources_of_erased_user AFTER UPDATE OF user_id ON users WHEN new.user_id IS NULL
BEGIN
    DELETE FROM sources WHERE user_id = old.user_id;
END;

-- Goes up with each change to a source, so that recall knows when to read them again.
CREATE TABLE source_changes (seq INTEGER NOT NULL) STRICT;
INSERT INTO source_changes VALUES (0);
CREATE TRIGGER source_added AFTER INSERT ON sources BEGIN
    UPDATE source_changes SET seq = seq + 1;
END;
CREATE TRIGGER source_changed AFTER UPDATE ON sources BEGIN
    UPDATE source_changes SET seq = seq + 1;
END;
CREATE TRIGGER source_removed AFTER DELETE ON sources BEGIN
    UPDATE source_changes SET seq = seq + 1;
END;

CREATE TABLE source_files (
    pk INTEGER PRIMARY KEY,
    source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    key TEXT NOT NULL,  -- A hash of its path as it was sent.
    path TEXT,  -- Redacted, and kept only while the file has a section or a problem.
    content_hash TEXT,  -- Of the file's bytes, when its sections were read.
    observed_at INTEGER,
    -- 'current', 'awaited' by the sync under way, 'gone' once that sync ends, or 'doubtful':
    -- its sections may not be all there, so it is to be sent again.
    status TEXT NOT NULL,
    problem TEXT,
    UNIQUE (source, key)
) STRICT;

CREATE TABLE sections (
    record INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    file INTEGER NOT NULL REFERENCES source_files ON DELETE CASCADE,
    first_line INTEGER NOT NULL,
    last_line INTEGER NOT NULL
) STRICT;
CREATE INDEX sections_by_file ON sections (file);
CREATE TRIGGER last_section_removed AFTER DELETE ON sections
WHEN NOT EXISTS (SELECT 1 FROM sections WHERE file = old.file) BEGIN
    UPDATE source_files SET path = NULL WHERE pk = old.file AND problem IS NULL;
END;
CREATE TRIGGER section_erased AFTER UPDATE OF status ON records WHEN new.status = 'erased' BEGIN
    DELETE FROM sections WHERE record = new.pk;
END;
-- A record that goes to another user leaves its source, whose owner may no longer retire it.
CREATE TRIGGER section_moved AFTER UPDATE OF user_id ON records WHEN new.user_id != old.user_id
BEGIN
    DELETE FROM sections WHERE record = new.pk;
END;

-- A section with its file and source, as it is cited, exported and imported.
CREATE VIEW placements AS
SELECT c.record, s.name AS source, s.stale_after_days, s.synced_at,
    CAST(s.unfinished OR s.problems OR s.unavailable NOTNULL AS INTEGER) AS unfinished,
    f.key, f.path, f.content_hash, f.observed_at, c.first_line, c.last_line
FROM sections c JOIN source_files f ON f.pk = c.file JOIN sources s ON s.pk = f.source;

-- An imported section joins no source that other people can see than can see it.
CREATE TRIGGER placement_imported INSTEAD OF INSERT ON placements
WHEN typeof(new.path) = 'text' AND typeof(new.content_hash) = 'text'
    AND new.observed_at BETWEEN 0 AND 1e17 AND ifnull(new.synced_at, 0) BETWEEN 0 AND 1e17
BEGIN
    INSERT INTO sources
        (name, user_id, audience, scope, workspace, stale_after_days, synced_at, unfinished)
    SELECT new.source, user_id, audience, scope, workspace, new.stale_after_days, new.synced_at,
        new.unfinished
    FROM records WHERE pk = new.record ON CONFLICT DO NOTHING;
    INSERT INTO source_files (source, key, path, content_hash, observed_at, status)
    SELECT s.pk, new.key, new.path, new.content_hash, new.observed_at, 'doubtful'
    FROM records r JOIN sources s USING (user_id, audience, scope)
    WHERE r.pk = new.record AND s.name = new.source
    ON CONFLICT DO UPDATE SET status = iif(status = 'current', 'doubtful', status),
        path = excluded.path, content_hash = ifnull(content_hash, excluded.content_hash),
        observed_at = ifnull(observed_at, excluded.observed_at);
    INSERT INTO sections
    SELECT r.pk, f.pk, new.first_line, new.last_line
    FROM records r JOIN sources s USING (user_id, audience) JOIN source_files f ON f.source = s.pk
    WHERE r.pk = new.record AND s.name = new.source AND f.key = new.key AND f.path NOTNULL
    ON CONFLICT DO NOTHING;
END;
