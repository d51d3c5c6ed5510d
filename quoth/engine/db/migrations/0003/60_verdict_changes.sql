-- Recall keeps the order of a user's facts until one of their records changes. A verdict is such a
-- change, as it decides which facts are current.
CREATE TRIGGER verdict_added AFTER INSERT ON verdicts BEGIN
    INSERT INTO changes (audience, record) SELECT audience, pk FROM records WHERE pk = new.record;
END;
CREATE TRIGGER verdict_changed AFTER UPDATE ON verdicts BEGIN
    INSERT INTO changes (audience, record) SELECT audience, pk FROM records WHERE pk = new.record;
END;
CREATE TRIGGER verdict_removed AFTER DELETE ON verdicts BEGIN
    INSERT INTO changes (audience, record) SELECT audience, pk FROM records WHERE pk = old.record;
END;
