-- What is not a message's own sentence. Most users have none: facts/successors.py.
CREATE INDEX written_facts ON records (audience)
WHERE kind IN ('fact', 'summary', 'lesson')
    AND (kind != 'fact' OR version > 1 OR provenance ->> 'tool' IS NOT 'rules');
