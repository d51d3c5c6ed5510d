-- When the retention rules were last applied, and what they took. It has one row at most.
CREATE TABLE retention_run (
    pk INTEGER PRIMARY KEY CHECK (pk = 1),
    at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    archived INTEGER NOT NULL,
    erased INTEGER NOT NULL,
    erased_derived INTEGER NOT NULL
) STRICT;
