-- Users' messages keep the id of an agent that Mem0's protocol has deleted. It is not listed
-- again until a record after `last_record` has it.
CREATE TABLE deleted_agents (
    agent_id TEXT PRIMARY KEY,
    last_record INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TRIGGER deleted_agent_unused AFTER DELETE ON records WHEN old.agent_id NOTNULL BEGIN
    DELETE FROM deleted_agents WHERE agent_id = old.agent_id
    AND NOT EXISTS (SELECT 1 FROM records WHERE agent_id = old.agent_id);
END;
