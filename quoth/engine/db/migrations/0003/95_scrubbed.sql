-- When an erasure's rows had gone. With a replica it is complete only later.
ALTER TABLE erasures ADD COLUMN scrubbed_at INTEGER;
UPDATE erasures SET scrubbed_at = completed_at;
DROP INDEX erasures_with_lookups;
CREATE INDEX erasures_with_lookups ON erasures (scrubbed_at) WHERE lookups IS NOT NULL;
