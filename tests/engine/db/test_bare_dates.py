"""A date with no time means its whole day, in UTC."""

from datetime import UTC, date, datetime

import pytest

TIMES = {
    "eve": "2026-04-29T23:59:59.999999Z",
    "first": "2026-04-30T00:00:00Z",
    "midday": "2026-04-30T15:00:00Z",
    "last": "2026-04-30T23:59:59.999999Z",
    "morrow": "2026-05-01T00:00:00Z",
    "ancient": "1969-07-20T20:17:00Z",
}
DAY = {"first", "midday", "last"}


@pytest.fixture
def dated(memory):
    for name, time in TIMES.items():
        memory.remember(f"The kayak, {name}", user_id="ana", occurred_at=time, external_id=name)
    return memory


def found(memory, **options):
    hits = memory.recall("kayak", user_id="ana", min_score=0, **options).hits
    return {hit.external_id for hit in hits}


@pytest.mark.parametrize("day", ["2026-04-30", "20260430", date(2026, 4, 30)])
@pytest.mark.parametrize(
    ("operator", "expected"),
    [
        ("eq", DAY),
        ("ne", TIMES.keys() - DAY),
        ("lte", TIMES.keys() - {"morrow"}),
        ("lt", {"ancient", "eve"}),
        ("gte", DAY | {"morrow"}),
        ("gt", {"morrow"}),
    ],
)
def test_in_every_operator(dated, day, operator, expected):
    filters = {"occurred_at": {operator: day}}
    assert found(dated, filters=filters) == expected
    chosen = dated.erase(user_id="ana", filters=filters, reason="Asked", dry_run=True)
    assert chosen.erased == len(expected)


def test_a_list_may_mix_dates_and_times(dated):
    some = ["1969-07-20", "2026-04-30", TIMES["morrow"], "9999-12-31", "0001-01-01", None]
    assert found(dated, filters={"occurred_at": {"in": some}}) == TIMES.keys() - {"eve"}


@pytest.mark.parametrize("midnight", ["2026-04-30T00:00", datetime(2026, 4, 30, tzinfo=UTC)])
def test_midnight_is_still_one_moment(dated, midnight):
    assert found(dated, filters={"occurred_at": midnight}) == {"first"}
    assert found(dated, as_of=midnight) == {"ancient", "eve", "first"}


def test_in_the_other_times(dated):
    today = dated.records(limit=1).results[0].recorded_at.date()
    assert "morrow" in found(dated, filters={"recorded_at": today, "updated_at": {"lte": today}})


def test_in_as_of_and_a_saved_case(dated):
    assert found(dated, as_of="2026-04-30") == TIMES.keys() - {"morrow"}
    case = {"query": "kayak", "user_id": "ana", "expected": ["last"]}
    dated.add_cases(cases=[case | {"parameters": {"as_of": "2026-04-30"}}])
    assert dated.start_evaluation().recall == 1


def test_a_fact_holds_from_its_day_through_its_last(memory):
    lease = {"occurred_at": TIMES["midday"], "metadata": {"valid_until": "2026-05-31"}}
    memory.remember("Ana rents in Porto.", kind="fact", user_id="ana", **lease)
    days = ("2026-04-29", "2026-04-30", "2026-05-31T18:00Z", "2026-05-31", "2026-06-01")
    held = [len(memory.profile(user_id="ana", as_of=day).facts) for day in days]
    assert held == [0, 1, 1, 1, 0]
