-- The index holds the passages up to a mark, and a search reads the rest: db/keyword_index.py.
CREATE TABLE keywords_mark (
    passage INTEGER NOT NULL,
    refilling INTEGER NOT NULL  -- An erasure has emptied the index, and moves the mark itself.
) STRICT;
INSERT INTO keywords_mark SELECT ifnull(max(pk), 0), 0 FROM passages;

CREATE VIEW indexed_passages AS
SELECT pk, terms FROM passages WHERE pk <= (SELECT passage FROM keywords_mark);

DROP TRIGGER passage_added;
DROP TRIGGER passage_removed;
DROP TABLE keywords;

-- The ascii tokenizer is told to keep every mark that a term can hold, so it only splits at spaces.
CREATE VIRTUAL TABLE keywords USING fts5 (
    terms, content = indexed_passages, content_rowid = pk, detail = none, columnsize = 0,
    tokenize = "ascii tokenchars '+#^.:-/@'"
);
INSERT INTO keywords (keywords, rank) VALUES ('secure-delete', 1);
INSERT INTO keywords (keywords) VALUES ('rebuild');

CREATE TRIGGER mark_advanced AFTER UPDATE OF passage ON keywords_mark BEGIN
    INSERT INTO keywords (rowid, terms)
    SELECT pk, terms FROM passages WHERE pk > old.passage AND pk <= new.passage ORDER BY pk;
END;

-- FTS5 writes a segment for each statement, so one for many passages costs far less for each.
CREATE TRIGGER passage_added AFTER INSERT ON passages WHEN new.pk % 128 = 0 BEGIN
    UPDATE keywords_mark SET passage = new.pk WHERE NOT refilling;
END;

CREATE TRIGGER passage_removed AFTER DELETE ON passages
WHEN old.pk <= (SELECT passage FROM keywords_mark) BEGIN
    INSERT INTO keywords (keywords, rowid, terms) VALUES ('delete', old.pk, old.terms);
END;
