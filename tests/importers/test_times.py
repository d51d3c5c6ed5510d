from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from memory.importers.times import Times
from quoth.types.errors import InvalidInput
from tests.importers.histories import AT, counts, finish, run, stored

SPELLINGS = """2024-03-14T09:30:00Z|2024-03-14 09:30|2024-03-14T15:00:00+0530|2024/03/14 09:30
    |14/03/2024 09:30|3/14/24, 9:30\u202fAM|14.03.2024 09:30:00|14 Mar 2024 09:30|1710408600
    |March 14th, 2024 at 9:30 am|Thu, 14 Mar 2024 05:30:00 EDT|14. März 2024 um 09:30 Uhr
    |Thu Mar 14 2024 10:30:00 GMT+0100 (Central European Standard Time)|1710408600000|1.7104086E9
    |45365.3958333333|45365,3958333333|20240314093000|2024年3月14日 09:30|2024-03-14 09:30:00 UTC
    |45365 9:30 AM|2024-03-14 0.3958333333
    |09:30 14-03-2024|14-Mar-24 09:30|[14/03/2024, 09:30:00]
    |14.3.2024 9.30|14.3.2024 klo 9.30.00|2024-03-14 09.30|14.03.24 09.30|14 Mar 2024 09.30.00
    |Donnerstag, 14. März 2024 09:30|jeudi 14 mars 2024 09:30|jueves, 14 de marzo de 2024 9:30
    |quinta-feira, 14 de março de 2024 09:30|torsdag den 14. marts 2024 kl. 09.30|09:30 14.03.24
    |2024. 3. 14. 오전 9:30|2024/3/14 上午 09:30|2024年3月14日木曜日 9時30分00秒
    |14.03.2024 г. 9:30|24. 3. 14. 오전 9:30|14. maaliskuuta 2024 klo 9.30|14. Mrz 2024 9:30"""


@pytest.mark.parametrize("written", SPELLINGS.split("|"))
def test_a_time_is_read_however_it_is_spelled(written):
    assert Times().read(written) == AT


@pytest.mark.parametrize(
    "written",
    ["soon", "March 14", "09:30", "2024", "7", "31/02/2024", "1e999", "14 Mar 2024 9:30 IST", [1]],
)
def test_what_does_not_name_a_day_is_not_guessed(written):
    with pytest.raises(ValueError, match="cannot be read"):
        Times().read(written)


@pytest.mark.parametrize(
    ("written", "clock"),
    [
        ("2024/3/14 下午 02:08", "14:08"),
        ("2024년 3월 14일 목요일 오후 2:08:00", "14:08"),
        ("14.3.2024 0.25", "00:25"),
        ("2024-03-14 0.25", "06:00"),
    ],
)
def test_a_clock_is_read_as_its_locale_means_it(written, clock):
    assert f"{Times().read(written):%F %R}" == f"2024-03-14 {clock}"


@pytest.mark.parametrize(
    ("other", "months"), [("05.06.2024", [4, 6]), ("05.26.2024", [3, 5]), ("05/06/2024", [])]
)
def test_dates_with_dots_start_with_the_day_unless_the_file_casts_doubt(memory, other, months):
    run(memory, f"text;date\nfirst;03.04.2024\nsecond;{other}\n")
    assert sorted(record.occurred_at.month for record in stored(memory)) == months


@pytest.mark.parametrize("written", ["03 04 2024", "3,4,2024 09:30", "09:30 03 04 2024"])
def test_a_date_in_doubt_is_asked_about_whatever_separates_its_numbers(written):
    times = Times()
    times.read(written)
    assert times.question.day_first == "3 April 2024"


@pytest.mark.parametrize("written", ["03 04 24", "03 / 04 / 2024", "3rd 4th 2024"])
def test_a_date_in_doubt_that_cannot_be_asked_about_is_not_guessed(written):
    with pytest.raises(ValueError, match="cannot be read"):
        Times().read(written)


@pytest.mark.parametrize("written", ["2024/3/4 9:30", "Mon 2024-3-4", "2024. 3. 4.", "20240304"])
def test_after_a_year_comes_the_month(written):
    assert f"{Times().read(written):%F}" == "2024-03-04"


@pytest.mark.parametrize(
    ("zone", "written"),
    [
        ("Asia/Shanghai", "17:30 CST"),
        ("Asia/Kolkata", "15:00 IST"),
        ("Europe/Dublin", "10:30 IST"),
        ("Asia/Tokyo", "03:30 CST"),
    ],
)
def test_the_chosen_zone_says_what_an_abbreviation_means(zone, written):
    assert Times(zone=ZoneInfo(zone)).read(f"14 Mar 2024 {written}") == AT


@pytest.mark.parametrize(
    "columns", ["date,time", "date,timestamp", "message_date,message_time", "date_utc,time_utc"]
)
def test_a_date_and_a_clock_may_each_have_a_column(memory, columns):
    run(memory, f"text,{columns}\nHello,2024-03-14,9:30 AM\n")
    assert stored(memory)[0].occurred_at == AT


def test_an_order_chosen_at_the_preview_overrules_the_dots(memory):
    found = run(memory, "text;date\nHello;03.04.2024\n", start=False)
    memory.start_import(found.id, dates="month-first")
    finish(memory, found.id)
    assert stored(memory)[0].occurred_at.month == 3


def test_a_later_date_settles_an_earlier_one(memory):
    found = run(memory, "text,date\nfirst,03/04/2024\nsecond,03/25/2024\n")
    assert (found.preview.first_at.month, found.preview.date_question) == (3, None)
    assert stored(memory)[0].occurred_at == datetime(2024, 3, 4, tzinfo=UTC)


@pytest.mark.parametrize(("order", "month"), [("day-first", 4), ("month-first", 3)])
def test_an_ambiguous_date_waits_for_a_choice(memory, order, month):
    found = run(memory, "text;Date;Time\nHello;03/04/2024;18:00\n")
    assert (found.status, stored(memory)) == ("ready", [])
    with pytest.raises(InvalidInput, match=r"03/04/2024 \(line 2\) may be 3 April 2024 or 4 March"):
        memory.start_import(found.id)
    memory.start_import(found.id, dates=order, timezone="Asia/Tokyo")
    assert counts(finish(memory, found.id)) == (1, 0, 0)
    at = stored(memory)[0].occurred_at
    assert (at.month, at.hour, at.utcoffset()) == (month, 18, timedelta(hours=9))
