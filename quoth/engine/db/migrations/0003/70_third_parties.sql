-- What another person said in a group chat is not the user's to be compiled into facts.
DROP VIEW compilable;
CREATE VIEW compilable AS
SELECT * FROM (
    SELECT r.pk AS record, r.thread, CASE
        WHEN r.kind IN ('fact', 'summary', 'lesson') THEN NULL
        WHEN json_type(v.metadata, '$.third_party') = 'true' THEN NULL
        WHEN EXISTS (SELECT 1 FROM json_each(v.tags) WHERE value = 'mistake') THEN 'lesson'
        WHEN r.kind IN ('message', 'note') AND r.role IN ('user', 'assistant') THEN 'compile'
    END AS kind
    FROM records r JOIN versions v ON v.record = r.pk AND v.version = r.version
    WHERE r.status = 'active'
) c WHERE kind IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM compiled d WHERE (d.record, d.kind) = (c.record, c.kind) AND d.resume_at IS NULL
);
