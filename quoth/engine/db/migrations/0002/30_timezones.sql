ALTER TABLE users ADD COLUMN timezone TEXT;  -- Null follows the project's.
