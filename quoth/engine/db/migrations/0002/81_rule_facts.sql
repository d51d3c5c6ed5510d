-- Format 1 filed a whole sentence under its first subject, where a caller's new diet would retire
-- the allergy beside it. This also reaches the facts that a person approved.
UPDATE records AS r SET key = NULL
WHERE kind = 'fact' AND provenance ->> 'tool' = 'rules' AND key NOT LIKE '%.allergy.%' AND EXISTS (
    SELECT 1 FROM versions v WHERE v.record = r.pk AND v.version = r.version
        AND v.text LIKE '%allerg%');

-- The rest is read again in the background: facts/backfill.py.
INSERT INTO jobs (kind, payload, priority, due_at, created_at)
SELECT 'statements', json_object('last', pk), 1, 0, unixepoch() * 1000000
FROM records WHERE role = 'user' AND kind IN ('message', 'note') ORDER BY pk DESC LIMIT 1;
