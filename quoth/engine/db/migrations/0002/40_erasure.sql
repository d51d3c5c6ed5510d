-- What an erasure takes of runs and cases depends on who asked for it: erasure/mentions.py.
DROP TRIGGER runs_forget_record;
DROP TRIGGER cases_forget_record;

ALTER TABLE erasures ADD COLUMN limited INTEGER NOT NULL DEFAULT 0;  -- Its actor had limits.
ALTER TABLE erasures ADD COLUMN scopes TEXT;  -- A JSON array, if it was limited to those.
ALTER TABLE erasures ADD COLUMN derived_seen INTEGER;  -- Of `erased_derived`, those it could read.
ALTER TABLE erasures ADD COLUMN echoes TEXT;  -- A JSON array of pks: erasure/echoes.py.
ALTER TABLE erasures ADD COLUMN lookups TEXT;  -- 'due', then 'done': erasure/lookups.py.
CREATE INDEX erasures_with_lookups ON erasures (completed_at) WHERE lookups IS NOT NULL;

-- Those of its records that are other users', and go only because a shared source does.
ALTER TABLE erasure_batches ADD COLUMN bystanders TEXT NOT NULL DEFAULT '[]';

-- For a few minutes, what a run that was still waiting in some process is checked against.
DROP TABLE erased_lately;
CREATE TABLE erased_lately (
    -- Two bytes of a text's hash, which cannot name it. Or the id of a record whose loss costs
    -- other users' runs nothing more.
    mark TEXT NOT NULL,
    user_seal TEXT NOT NULL,  -- In hex, of the user whose runs lose their words.
    scopes TEXT NOT NULL,  -- As in `erasures`, or JSON's null.
    until INTEGER NOT NULL,  -- It applies to the runs that began before this.
    PRIMARY KEY (mark, user_seal, scopes)
) STRICT, WITHOUT ROWID;

-- `erased` is 2 until the names among a run's deflated parameters have gone too.
UPDATE runs SET erased = 2 WHERE erased;
CREATE INDEX runs_to_strip ON runs (pk) WHERE erased = 2;

-- The bytes of the file that recalls have taken, and not writes: runs/run_space.py.
CREATE TABLE run_space (
    name TEXT PRIMARY KEY,  -- 'runs', or 'askers' for the users that a recall was first to name.
    bytes INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO run_space VALUES ('askers', 0), ('runs', (
    SELECT ifnull(sum(300 + length(details) + ifnull(octet_length(query), 0)
        + ifnull(octet_length(filters), 0)), 0)
    FROM runs JOIN run_details ON run = pk));
