-- How a sync added a turn to a session under way: 'alone', or 'after' or 'among' resent turns.
ALTER TABLE records ADD COLUMN joined TEXT;

-- In the order of arrival, so that the end of a session is read without the rest.
CREATE INDEX turns_by_session ON records (session_id, user_id)
    WHERE kind = 'message' AND session_id != '';
DROP INDEX erased_by_session;
CREATE INDEX erased_by_session ON erased_records (session, pk) WHERE session IS NOT NULL;

-- The hash of the latest text of all but messages, which finds a repeat among one user's records.
ALTER TABLE records ADD COLUMN digest BLOB;
UPDATE records SET digest = (
    SELECT content_hash FROM versions WHERE record = records.pk AND version = records.version
) WHERE kind != 'message';
CREATE INDEX records_by_digest ON records (user_id, digest) WHERE digest IS NOT NULL;

-- An id is no one's to take in a scope that they cannot see, nor behind a source that they cannot.
DROP INDEX records_by_external_id;
CREATE UNIQUE INDEX records_by_external_id
    ON records (external_id, user_id, session_id, scope, iif(derived, id, ''))
    WHERE external_id IS NOT NULL;
