-- Times are microseconds since 1970 in UTC. `pk` is a row's number inside this file. Where it is
-- AUTOINCREMENT, an index in some process's memory may still hold it, so it is never reused.

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE secrets (
    name TEXT PRIMARY KEY,
    value BLOB NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO secrets VALUES ('tombstones', randomblob(32));

CREATE TABLE users (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id TEXT UNIQUE,  -- Empty for the unnamed user. Null while the user is being erased.
    pseudonym TEXT NOT NULL UNIQUE DEFAULT (lower(hex(randomblob(8))))
) STRICT;

CREATE TABLE records (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,  -- Also the order of arrival.
    id TEXT NOT NULL UNIQUE,
    audience INTEGER NOT NULL,  -- Who can recall it: its user's pk, or 0 when it is shared.
    status TEXT NOT NULL DEFAULT 'active',  -- 'erased' hides it until it has been scrubbed.
    status_at INTEGER,  -- When someone last changed its status.
    kind TEXT NOT NULL,
    derived INTEGER NOT NULL,  -- It has `derived_from` links.
    version INTEGER NOT NULL,  -- The latest.
    scope TEXT NOT NULL,
    user_id TEXT NOT NULL,  -- Empty for the unnamed user.
    session_id TEXT NOT NULL,  -- Empty for none.
    thread INTEGER NOT NULL,  -- One number for a session's records. Any other record has its own.
    agent_id TEXT,
    workspace TEXT,
    external_id TEXT,
    role TEXT NOT NULL,
    speaker TEXT,
    key TEXT,
    occurred_at INTEGER NOT NULL,
    utc_offset INTEGER NOT NULL,  -- Of occurred_at as the caller wrote it, in seconds.
    recorded_at INTEGER NOT NULL,
    expires_at INTEGER,
    provenance TEXT
) STRICT;
CREATE INDEX records_by_audience ON records (audience, thread);
CREATE INDEX records_by_session ON records (session_id, user_id, occurred_at);
CREATE INDEX records_by_user ON records (user_id, occurred_at);
CREATE INDEX records_by_time ON records (occurred_at);
CREATE INDEX records_to_scrub ON records (status) WHERE status = 'erased';
CREATE INDEX records_by_agent ON records (agent_id) WHERE agent_id IS NOT NULL;
CREATE INDEX records_by_workspace ON records (workspace) WHERE workspace IS NOT NULL;
CREATE UNIQUE INDEX records_by_external_id ON records (external_id, user_id, session_id)
    WHERE external_id IS NOT NULL;

CREATE TABLE versions (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    version INTEGER NOT NULL,
    origin TEXT NOT NULL,  -- 'write' when its source sent it, 'edit' when someone corrected it.
    recorded_at INTEGER NOT NULL,
    content_hash BLOB NOT NULL,  -- SHA-256 of the text.
    tags TEXT NOT NULL,
    metadata TEXT NOT NULL,
    text TEXT NOT NULL,  -- Last, so that reading the other columns skips it.
    PRIMARY KEY (record, version)
) STRICT;
CREATE INDEX versions_by_hash ON versions (content_hash);

CREATE TABLE links (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    type TEXT NOT NULL,
    target INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    PRIMARY KEY (record, type, target)
) STRICT, WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target);

-- Slices of each record's latest version, by code point.
CREATE TABLE passages (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    traits BLOB NOT NULL,  -- What ranking knows of the text besides its terms: text/traits.py.
    terms TEXT NOT NULL  -- From text/terms.py, joined by spaces.
) STRICT;
CREATE INDEX passages_by_record ON passages (record);

-- The ascii tokenizer is told to keep every mark that a term can hold, so it only splits at spaces.
CREATE VIRTUAL TABLE keywords USING fts5 (
    terms, content = passages, content_rowid = pk, detail = none, columnsize = 0,
    tokenize = "ascii tokenchars '+#^.:-/@'"
);
INSERT INTO keywords (keywords, rank) VALUES ('secure-delete', 1);
CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
    INSERT INTO keywords (rowid, terms) VALUES (new.pk, new.terms);
END;
CREATE TRIGGER passage_removed AFTER DELETE ON passages BEGIN
    INSERT INTO keywords (keywords, rowid, terms) VALUES ('delete', old.pk, old.terms);
END;

-- At most two: the one that recall uses, and a later one whose vectors are being built.
CREATE TABLE models (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE vectors (
    passage INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE,
    model INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
    vector BLOB NOT NULL,  -- One signed byte a dimension.
    PRIMARY KEY (passage, model)
) STRICT;

-- A finished job is deleted. A payload holds ids, never text.
CREATE TABLE jobs (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    model TEXT,  -- The model that it needs.
    payload TEXT NOT NULL,
    priority INTEGER NOT NULL,  -- The lowest goes first.
    state TEXT NOT NULL DEFAULT 'pending',  -- Or 'running', or 'failed'.
    attempts INTEGER NOT NULL DEFAULT 0,
    due_at INTEGER NOT NULL,  -- When it may be claimed. For a running job, the end of its lease.
    worker TEXT,
    error TEXT,
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX jobs_in_order ON jobs (kind, model, priority);

CREATE TABLE audit (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    pseudonym TEXT,
    detail TEXT NOT NULL,
    hash BLOB NOT NULL,  -- Of the hash before it and the columns above.
    reason TEXT
) STRICT;
CREATE INDEX audit_by_action ON audit (action);
CREATE INDEX audit_by_pseudonym ON audit (pseudonym) WHERE pseudonym IS NOT NULL;
CREATE TRIGGER audit_is_kept BEFORE DELETE ON audit BEGIN
    SELECT raise(ABORT, 'The audit trail is append-only.');
END;
CREATE TRIGGER audit_is_fixed BEFORE UPDATE OF seq, at, actor, action, pseudonym, detail, hash
ON audit BEGIN
    SELECT raise(ABORT, 'The audit trail is append-only.');
END;

-- The entries about each record. It outlives the record, so it is no foreign key.
CREATE TABLE audited (
    record INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    PRIMARY KEY (record, seq)
) STRICT, WITHOUT ROWID;

CREATE TABLE erasures (
    id TEXT PRIMARY KEY,
    audit_seq INTEGER NOT NULL,
    pseudonym TEXT,  -- When a whole user was erased: who they were in the audit trail,
    user_seal BLOB,  -- and a keyed hash of their user_id.
    for_good INTEGER NOT NULL,  -- It left tombstones.
    erased INTEGER NOT NULL,
    erased_derived INTEGER NOT NULL,
    requested_at INTEGER NOT NULL,
    completed_at INTEGER
) STRICT;
CREATE INDEX erasures_pending ON erasures (id) WHERE completed_at IS NULL;
CREATE INDEX erasures_by_user ON erasures (user_seal) WHERE user_seal IS NOT NULL;

-- The last three columns keep an erased message's place in its session: store/tombstones.py.
CREATE TABLE erased_records (
    id TEXT PRIMARY KEY,
    pk INTEGER NOT NULL,
    erasure TEXT NOT NULL REFERENCES erasures,
    session BLOB,
    occurred_at INTEGER,
    turns BLOB
) STRICT, WITHOUT ROWID;
CREATE INDEX erased_by_session ON erased_records (session) WHERE session IS NOT NULL;

CREATE TABLE tombstones (
    digest BLOB PRIMARY KEY,
    id TEXT NOT NULL,
    version INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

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
