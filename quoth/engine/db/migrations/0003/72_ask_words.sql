-- What a model wrote during an ask: its answer, and then each query. A JSON list.
CREATE TABLE ask_words (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    words TEXT NOT NULL
) STRICT;

CREATE TRIGGER ask_lost_query AFTER UPDATE OF query ON runs WHEN new.query IS NULL BEGIN
    DELETE FROM ask_words WHERE run = new.pk;
END;
