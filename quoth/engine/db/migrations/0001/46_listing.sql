-- What few records have, so that listing them does not read all the others: see reading.py.
CREATE INDEX records_hidden ON records (status) WHERE status != 'active';
CREATE INDEX records_by_kind ON records (kind, occurred_at) WHERE kind != 'message';
CREATE INDEX versions_tagged ON versions (tags, record) WHERE tags != '[]';
