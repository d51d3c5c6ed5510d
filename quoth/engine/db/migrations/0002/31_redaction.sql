-- How many characters went with a <private> block that was never closed.
ALTER TABLE source_files ADD COLUMN cut_off INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sources ADD COLUMN cut_off INTEGER NOT NULL DEFAULT 0;

-- Format 1 removed more than it should have, so the next sync sends those files again.
UPDATE source_files SET status = 'doubtful' WHERE status = 'current' AND pk IN (
    SELECT c.file FROM sections c JOIN versions v ON v.record = c.record
    WHERE instr(v.text, '[redacted:')
);
