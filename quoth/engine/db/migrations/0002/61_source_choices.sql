-- JSON lists of patterns. They are null for a source of format 1, whose patterns were not kept.
ALTER TABLE sources ADD COLUMN include TEXT;
ALTER TABLE sources ADD COLUMN exclude TEXT;
-- Someone chose its workspace, or chose that it has none. Otherwise it follows its checkout.
ALTER TABLE sources ADD COLUMN workspace_named INTEGER NOT NULL DEFAULT 0;
UPDATE sources SET workspace_named = workspace NOTNULL;

-- An export carries those choices. Dropping the view drops its trigger.
DROP VIEW placements;

-- What is unique for a user, and goes into its sections' ids: the name, and after it the scope if
-- the name was taken in another. So a limited key is not refused the names in hidden scopes.
ALTER TABLE sources RENAME COLUMN name TO handle;
ALTER TABLE sources ADD COLUMN name TEXT NOT NULL DEFAULT '';
UPDATE sources SET name = handle;

CREATE VIEW placements AS
SELECT c.record, s.name AS source, s.stale_after_days, s.synced_at,
    CAST(s.unfinished OR s.problems OR s.unavailable NOTNULL AS INTEGER) AS unfinished,
    s.include, s.exclude, s.workspace_named, nullif(s.handle, s.name) AS handle,
    f.key, f.path, f.content_hash, f.observed_at, c.first_line, c.last_line
FROM sections c JOIN source_files f ON f.pk = c.file JOIN sources s ON s.pk = f.source;

-- An imported section joins no source that other people can see than can see it.
CREATE TRIGGER placement_imported INSTEAD OF INSERT ON placements
WHEN typeof(new.path) = 'text' AND typeof(new.content_hash) = 'text'
    AND new.observed_at BETWEEN 0 AND 1e17 AND ifnull(new.synced_at, 0) BETWEEN 0 AND 1e17
    AND NOT EXISTS (
        SELECT 1 FROM (SELECT new.include AS list UNION SELECT new.exclude)
        WHERE list NOTNULL AND iif(json_valid(list), json_type(list) != 'array'
            OR EXISTS (SELECT 1 FROM json_each(list) WHERE type != 'text'), 1))
BEGIN
    INSERT INTO sources (name, user_id, audience, scope, workspace, stale_after_days, synced_at,
        unfinished, include, exclude, workspace_named, handle)
    SELECT new.source, user_id, audience, scope, workspace, new.stale_after_days, new.synced_at,
        new.unfinished, new.include, new.exclude, ifnull(new.workspace_named, workspace NOTNULL),
        ifnull(new.handle, new.source)
    FROM records WHERE pk = new.record ON CONFLICT DO NOTHING;
    INSERT INTO source_files (source, key, path, content_hash, observed_at, status)
    SELECT s.pk, new.key, new.path, new.content_hash, new.observed_at, 'doubtful'
    FROM records r JOIN sources s USING (user_id, audience, scope)
    WHERE r.pk = new.record AND s.handle = ifnull(new.handle, new.source)
    ON CONFLICT DO UPDATE SET status = iif(status = 'current', 'doubtful', status),
        path = excluded.path, content_hash = ifnull(content_hash, excluded.content_hash),
        observed_at = ifnull(observed_at, excluded.observed_at);
    INSERT INTO sections
    SELECT r.pk, f.pk, new.first_line, new.last_line
    FROM records r JOIN sources s USING (user_id, audience) JOIN source_files f ON f.source = s.pk
    WHERE r.pk = new.record AND s.handle = ifnull(new.handle, new.source)
        AND f.key = new.key AND f.path NOTNULL
    ON CONFLICT DO NOTHING;
END;
