-- A record's workspace can now change, and its tallies follow.
CREATE TRIGGER tally_moving BEFORE UPDATE OF workspace ON records BEGIN
    INSERT INTO tallying VALUES (old.pk, -1);
END;
CREATE TRIGGER tally_moved AFTER UPDATE OF workspace ON records BEGIN
    INSERT INTO tallying VALUES (new.pk, 1);
END;

-- Format 1 stored agents' chats that had no workspace as global. Hooks and imports name the agent
-- in the provenance. Those chats go to the workspace `~`, with all that was drawn from them.
WITH RECURSIVE chat (pk) AS (
    SELECT pk FROM records
    WHERE workspace IS NULL AND kind = 'message'
        AND provenance ->> 'tool' IN ('claude-code', 'codex')
    UNION
    SELECT l.record FROM chat JOIN links l ON l.target = chat.pk AND l.type = 'derived_from'
)
UPDATE records SET workspace = '~' WHERE pk IN chat AND workspace IS NULL;
