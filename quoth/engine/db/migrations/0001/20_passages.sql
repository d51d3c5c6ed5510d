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
