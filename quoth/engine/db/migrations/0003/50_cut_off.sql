-- The characters that blocks which were never closed took from what an import stored.
ALTER TABLE imports ADD COLUMN cut_off INTEGER NOT NULL DEFAULT 0;
