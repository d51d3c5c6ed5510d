-- A query that was drawn from a chat or a long paste quotes parts of turns. Each such turn's hash,
-- as in versions.content_hash, lets its erasure find the query.
CREATE TABLE turns_of_runs (
    asker INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    content_hash BLOB NOT NULL,
    PRIMARY KEY (asker, content_hash)
) STRICT, WITHOUT ROWID;
CREATE INDEX turns_of_runs_by_hash ON turns_of_runs (content_hash);
CREATE TRIGGER run_lost_query AFTER UPDATE OF query_hash ON runs WHEN new.query_hash IS NULL BEGIN
    DELETE FROM turns_of_runs WHERE asker = new.pk;
END;

CREATE TABLE turns_of_cases (
    asker INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    content_hash BLOB NOT NULL,
    PRIMARY KEY (asker, content_hash)
) STRICT, WITHOUT ROWID;
CREATE INDEX turns_of_cases_by_hash ON turns_of_cases (content_hash);
