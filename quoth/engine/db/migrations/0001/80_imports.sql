-- One uploaded history. The file itself lies beside this one until `finished_at`: store/uploads.py.
CREATE TABLE imports (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    caller TEXT NOT NULL,
    user INTEGER REFERENCES users ON DELETE CASCADE,  -- Null when the file says whose each is.
    limits TEXT NOT NULL,  -- Of the actor that it is stored as.
    status TEXT NOT NULL DEFAULT 'reading',
    starts INTEGER NOT NULL,  -- It goes on from its preview unasked.
    name TEXT,
    bytes INTEGER NOT NULL,
    choices TEXT NOT NULL,
    preview TEXT,
    orders TEXT NOT NULL DEFAULT '{}',  -- How each of its files writes dates.
    marks BLOB,
    reached INTEGER NOT NULL DEFAULT 0,  -- How many of its items are done, and where it resumes.
    stored INTEGER NOT NULL DEFAULT 0,
    updated INTEGER NOT NULL DEFAULT 0,
    duplicate INTEGER NOT NULL DEFAULT 0,
    skipped INTEGER NOT NULL DEFAULT 0,
    reasons TEXT NOT NULL DEFAULT '{}',
    error TEXT,
    created_at INTEGER NOT NULL,
    finished_at INTEGER
) STRICT;
CREATE INDEX imports_unfinished ON imports (pk) WHERE finished_at IS NULL;
CREATE INDEX imports_by_user ON imports (user);

-- What an undo takes.
CREATE TABLE imported (
    record INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    import INTEGER NOT NULL REFERENCES imports ON DELETE CASCADE
) STRICT;
CREATE INDEX imported_by_import ON imported (import);

-- Neither column quotes the file's text.
CREATE TABLE skips (
    import INTEGER NOT NULL REFERENCES imports ON DELETE CASCADE,
    item INTEGER NOT NULL,
    place TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (import, item)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER imports_forget_user AFTER UPDATE OF user_id ON users WHEN new.user_id IS NULL BEGIN
    DELETE FROM imports WHERE user = new.pk;
END;
