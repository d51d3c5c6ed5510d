-- The sentences of a user that may say something lasting, as their words alone read.
CREATE TABLE statements (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,
    passage INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE,
    start INTEGER NOT NULL,  -- In the record's text.
    end INTEGER NOT NULL,
    lasting REAL NOT NULL,  -- A chance.
    subject INTEGER NOT NULL,  -- A place in SUBJECTS, of statements/subjects.py.
    own INTEGER NOT NULL,  -- 0 inside a quotation, pasted text or a role.
    undecided INTEGER NOT NULL DEFAULT 0  -- Its vector will settle whether it becomes a fact.
) STRICT;
CREATE INDEX statements_by_passage ON statements (passage);

-- A statement's own vector, and how it reads with that.
CREATE TABLE statement_vectors (
    statement INTEGER NOT NULL REFERENCES statements ON DELETE CASCADE,
    model INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
    lasting REAL NOT NULL,
    subject INTEGER NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (statement, model)
) STRICT;
CREATE TRIGGER statement_vector_added AFTER INSERT ON statement_vectors BEGIN
    INSERT INTO changes (audience, record, vector_only)
    SELECT r.audience, r.pk, 1 FROM statements s JOIN passages p ON p.pk = s.passage
    JOIN records r ON r.pk = p.record WHERE s.pk = new.statement;
END;
