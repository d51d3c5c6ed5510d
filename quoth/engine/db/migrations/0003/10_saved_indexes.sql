-- The indexes of large audiences that lie in a folder beside this file. One counts only while a row
-- names it, so a restored or replaced file never takes up an index from another history.
CREATE TABLE saved_indexes (
    audience INTEGER NOT NULL,  -- Or -1 for all of them together.
    model INTEGER NOT NULL,  -- Whose vectors it holds, or 0 for none.
    seq INTEGER NOT NULL,  -- The last of `changes` that it reflects.
    last_record INTEGER NOT NULL,  -- It holds no record with a higher pk.
    version TEXT NOT NULL,  -- Of the code that wrote it.
    layout TEXT NOT NULL,  -- The name, type and shape of each array in it.
    checksum TEXT,  -- Also its name. Null from an erasure until it is saved again.
    PRIMARY KEY (audience, model)
) STRICT;
