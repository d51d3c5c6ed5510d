from datetime import UTC, datetime, timedelta

import pytest

from quoth import Conflict, Due

RULES = [{"archive_after_days": 30, "erase_after_days": 365}, {"scope": "legal"}]


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


@pytest.fixture
def aged(memory):
    for scope in ("default", "legal"):
        for age in (25, 40, 400):
            memory.remember(f"{scope} {age}", scope=scope, occurred_at=days_ago(age))
    return memory


def listed(page):
    return [(due.step, due.record.text) for due in page.results]


def test_the_records_that_are_due_are_listed_page_by_page(aged):
    first = aged.due_records(retention=RULES, limit=1)
    assert (listed(first), first.due) == ([("revoke", "default 40")], Due(1, 1, 0))
    rest = aged.due_records(retention=RULES, cursor=first.next)
    assert (listed(rest), rest.next) == ([("erase", "default 400")], None)
    assert aged.due_records(retention=RULES, at=days_ago(-7)).due == Due(2, 1, 0)
    assert aged.due_records().results == []


def test_a_fact_is_counted_once_with_the_message_that_it_came_from(aged):
    aged.remember("I'm allergic to peanuts.", occurred_at=days_ago(500))
    aged.configure(retention=RULES)
    page = aged.due_records()
    assert (page.due, len(page.results)) == (Due(1, 2, 1), 3)
    assert aged.apply_retention(at=page.at, expect=page.fingerprint) == page.due


def test_it_takes_only_what_was_listed(aged):
    aged.configure(retention=RULES)
    page = aged.due_records(at=days_ago(20))
    assert aged.apply_retention(at=page.at, expect=page.fingerprint) == page.due == Due(0, 1, 0)
    page = aged.due_records()
    aged.remember("Imported since", occurred_at=days_ago(900))
    with pytest.raises(Conflict):
        aged.apply_retention(at=page.at, expect=page.fingerprint)
    assert aged.apply_retention(at=days_ago(-900)) == Due(1, 1, 0)  # Nothing goes early.


def test_it_says_whether_it_is_on_and_what_it_last_took(aged):
    aged.configure(retention=[{"scope": "legal"}])
    aged.apply_retention()
    assert (aged.retention().enabled, aged.retention().last_run) == (False, None)
    aged.configure(retention=RULES)
    took = aged.apply_retention()
    assert (aged.retention().enabled, aged.retention().last_run.took) == (True, took)
