-- A search finds a speaker by the start of their name: records/search.py.
CREATE INDEX records_by_speaker ON records (speaker COLLATE NOCASE) WHERE speaker IS NOT NULL;
