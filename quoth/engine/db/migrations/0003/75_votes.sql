-- What a run's feedback says of one record. It outlives a run that expires, and goes on fading.
CREATE TABLE votes (
    pk INTEGER PRIMARY KEY,
    run INTEGER REFERENCES runs ON DELETE SET NULL,
    user INTEGER REFERENCES users ON DELETE CASCADE,  -- The run's: null when it searched every user.
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    rating TEXT NOT NULL,
    at INTEGER NOT NULL,
    last_record INTEGER NOT NULL,  -- The voter cannot have known of any later one.
    UNIQUE (run, record)
) STRICT;
CREATE INDEX votes_by_user ON votes (user, record);
CREATE INDEX votes_by_record ON votes (record);
CREATE INDEX votes_by_time ON votes (at);

CREATE TRIGGER votes_forget_record AFTER UPDATE OF status ON records WHEN new.status = 'erased' BEGIN
    DELETE FROM votes WHERE record = new.pk;
END;
CREATE TRIGGER votes_forget_user AFTER UPDATE OF user_id ON users WHEN new.user_id IS NULL BEGIN
    DELETE FROM votes WHERE user = new.pk;
END;
-- A vote is on the words that the voter saw.
CREATE TRIGGER votes_forget_text AFTER INSERT ON versions WHEN new.version > 1 BEGIN
    DELETE FROM votes WHERE record = new.record AND new.content_hash != (
        SELECT content_hash FROM versions WHERE record = new.record AND version = new.version - 1
    );
END;
