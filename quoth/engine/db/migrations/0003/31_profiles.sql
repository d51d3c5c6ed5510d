-- A profile reads one user's facts and the shared ones, and not those of every other user.
CREATE INDEX facts_by_audience ON records (audience, occurred_at) WHERE kind = 'fact';
