ALTER TABLE cases ADD COLUMN expected_answer TEXT;
ALTER TABLE cases ADD COLUMN unanswerable INTEGER NOT NULL DEFAULT 0;

ALTER TABLE evaluations ADD COLUMN asks INTEGER NOT NULL DEFAULT 0;  -- It grades answers too.
ALTER TABLE evaluations ADD COLUMN to_grade INTEGER NOT NULL DEFAULT 0;  -- Of its cases.
ALTER TABLE evaluations ADD COLUMN correct INTEGER NOT NULL DEFAULT 0;
ALTER TABLE evaluations ADD COLUMN missed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE evaluations ADD COLUMN misread INTEGER NOT NULL DEFAULT 0;
ALTER TABLE evaluations ADD COLUMN ungraded INTEGER NOT NULL DEFAULT 0;
ALTER TABLE evaluations ADD COLUMN cause TEXT;  -- Why the latest of those is.
ALTER TABLE evaluations ADD COLUMN problem TEXT;
ALTER TABLE evaluations ADD COLUMN strikes INTEGER NOT NULL DEFAULT 0;  -- Failures in a row.
ALTER TABLE evaluations ADD COLUMN model TEXT;
ALTER TABLE evaluations ADD COLUMN tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE evaluations ADD COLUMN cost_usd REAL;  -- Of the calls whose cost is known.

-- Made again, as a case may now expect no record, and a change of grade counts.
ALTER TABLE outcomes RENAME TO old_outcomes;
CREATE TABLE outcomes (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,
    evaluation INTEGER NOT NULL REFERENCES evaluations ON DELETE CASCADE,
    test_case INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    recall REAL,
    rank INTEGER,  -- Of the first expected record.
    recall_before REAL,  -- In the last evaluation of the same depth.
    rank_before INTEGER,
    grade TEXT,  -- 'due' until it has one, and null if it is to have none.
    grade_before TEXT,  -- In the last evaluation of the same depth that graded the case.
    problem TEXT,  -- Why it failed, in Quoth's own words.
    answer TEXT,
    reason TEXT,  -- For the grade. It may be the judge's words.
    change INTEGER GENERATED ALWAYS AS (coalesce(
        iif(grade IN ('correct', 'missed', 'misread'),
            nullif((grade = 'correct') - (grade_before = 'correct'), 0), NULL),
        iif(recall = recall_before, sign(ifnull(rank_before - rank, 0)), sign(recall - recall_before))
    )),
    UNIQUE (evaluation, test_case)
) STRICT;
INSERT INTO outcomes (evaluation, test_case, recall, rank, recall_before, rank_before)
SELECT evaluation, test_case, recall, rank, recall_before, rank_before FROM old_outcomes;
DROP TABLE old_outcomes;
CREATE INDEX outcomes_by_case ON outcomes (test_case);
CREATE INDEX outcomes_due ON outcomes (evaluation, problem) WHERE grade = 'due';

-- Every record that the model was shown for an outcome.
CREATE TABLE outcome_records (
    outcome INTEGER NOT NULL REFERENCES outcomes ON DELETE CASCADE,
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    proves INTEGER NOT NULL DEFAULT 0,  -- A correct answer quoted it, so it holds the expected one.
    PRIMARY KEY (outcome, record)
) STRICT, WITHOUT ROWID;
CREATE INDEX outcome_records_by_record ON outcome_records (record);

-- What has been paid for on the way to a grade, so that an evaluation resumes without paying again.
CREATE TABLE outcome_replies (
    outcome INTEGER NOT NULL REFERENCES outcomes ON DELETE CASCADE,
    request TEXT NOT NULL,  -- A hash.
    reply TEXT NOT NULL,
    cut_off INTEGER NOT NULL,
    PRIMARY KEY (outcome, request)
) STRICT;

CREATE TRIGGER outcomes_forget_record AFTER UPDATE OF status ON records
WHEN new.status = 'erased' BEGIN
    UPDATE outcomes SET answer = NULL, reason = NULL
    WHERE pk IN (SELECT outcome FROM outcome_records WHERE record = new.pk);
    DELETE FROM outcome_replies
    WHERE outcome IN (SELECT outcome FROM outcome_records WHERE record = new.pk);
END;
