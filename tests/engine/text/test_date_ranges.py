from datetime import date

import pytest

from quoth.engine.text.dates import find_dates
from quoth.engine.text.spans import read_spans

BOTH_DAYS = (
    "2026-05-09/10|2026-05-09..10|2026-05-09 to 10|2026-05-09/05-10|2026-05-09/2026-05-10"
    "|9-10 May 2026|9/10 May|the 9th and 10th of May|May 9-10, 2026|May 9\u201310|May 9 to 10"
    "|9 May - 10 May|5月9日至10日|2026年5月9-10日"
).split("|")


def periods(text):
    return [str(span.period) for span in read_spans(text, find_dates(text, date(2026, 7, 1)))]


@pytest.mark.parametrize("days", BOTH_DAYS)
def test_a_short_range_gives_both_days(days):
    assert periods(f"What happened on {days}?") == ["9 to 10 May 2026"]


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("2026-05-31/01", "31 May 2026 to 1 June 2026"),
        ("2026-12-30/01-02", "30 December 2026 to 2 January 2027"),
        ("from May 9 to 12 June", "9 May 2026 to 12 June 2026"),
        ("Sent on May 9 to 12 people", "9 May 2026"),
        ("May 9 - 10:30", "9 May 2026"),
        ("May 9-10am", "9 May 2026"),
        ("logs/2026-05-09/10.log", "9 May 2026"),
        ("Room 30 - 9 May", "9 May 2026"),
    ],
)
def test_where_a_range_ends(text, period):
    assert periods(text) == [period]


def test_recall_finds_what_was_said_on_either_day(memory):
    for day, text in {2: "Painted.", 9: "Sailed.", 10: "Hiked.", 20: "Cooked."}.items():
        memory.remember(text, session_id=text, occurred_at=f"2026-05-{day:02}T12:00:00Z")
    hits = memory.recall("What happened on 2026-05-09/10?").hits
    assert {hit.text for hit in hits[:2]} == {"Sailed.", "Hiked."}
