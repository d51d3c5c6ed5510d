from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.engine.text.dates import find_dates
from quoth.engine.text.spans import read_spans

WEDNESDAY = date(2024, 6, 12)


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("yesterday", "11 June 2024"),
        ("the day before yesterday", "10 June 2024"),
        ("last Friday", "7 June 2024"),
        ("last Wednesday", "5 June 2024"),
        ("next Monday", "17 June 2024"),
        ("last week", "3 to 9 June 2024"),
        ("last weekend", "8 to 9 June 2024"),
        ("the past weekend", "8 to 9 June 2024"),
        ("two weeks ago", "27 May 2024 to 2 June 2024"),
        ("a couple of months ago", "April 2024"),
        ("in the past 10 days", "2 to 12 June 2024"),
        ("last summer", "1 June 2023 to 31 August 2023"),
        ("last year", "2023"),
        ("in March", "March 2024"),
        ("since October", "October 2023"),
        ("on 3rd of May, 2021", "3 May 2021"),
        ("Sept. 4, 2022", "4 September 2022"),
        ("2023-02-28", "28 February 2023"),
        ("2023年5月8日", "8 May 2023"),
        ("我昨天到了", "11 June 2024"),
        ("上个月", "May 2024"),
    ],
)
def test_a_date_is_measured_from_the_day_it_was_said(text, period):
    assert [str(found.period) for found in find_dates(text, WEDNESDAY)] == [period]


@pytest.mark.parametrize(
    "text",
    [
        "we may go",
        "she sat down",
        "they march 20 miles",
        "my last day at work",
        "the last week of term",
        "31 February 2023",
        "order 2041",
        "a letter from April",
    ],
)
def test_ordinary_words_and_impossible_dates_are_passed_over(text):
    assert find_dates(text, WEDNESDAY) == []


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("two weeks from today", "26 June 2024"),
        ("the day after tomorrow", "14 June 2024"),
        ("day after tomorrow", "14 June 2024"),
        ("3 days before yesterday", "8 June 2024"),
        ("a week from next Friday", "21 June 2024"),
        ("the day before last Friday", "6 June 2024"),
        ("twenty-one days from tomorrow", "4 July 2024"),
        ("a week and two days from today", "21 June 2024"),
        ("a week from the day after tomorrow", "21 June 2024"),
        ("a fortnight from tonight", "26 June 2024"),
        ("two years ago today", "12 June 2022"),
        ("One month from today", "12 July 2024"),
        ("today + 30 days", "12 July 2024"),
        ("two weeks from now", "26 June 2024"),
        ("tomorrow week", "20 June 2024"),
        ("twenty two days ago", "21 May 2024"),
        ("大后天", "15 June 2024"),
    ],
)
def test_a_distance_from_a_named_day_gives_the_day_that_is_meant(words, day):
    text = f"Due {words}."
    found = [(text[one.start : one.end], str(one.period)) for one in find_dates(text, WEDNESDAY)]
    assert found == [(words, day)]


@pytest.mark.parametrize(
    "words",
    [
        "a week from Friday",
        "a week ago Friday",
        "a week today",
        "five business days from today",
        "a few days after tomorrow",
        "two or three weeks from today",
        "2-3 days from tomorrow",
        "1.5 weeks from today",
        "a week and a half from today",
        "half a year from today",
        "a hundred and ten days from today",
        "the third day after tomorrow",
        "48 hours from tomorrow",
        "the Monday after next week",
        "the week before last Friday",
        "two days before next month",
        "two or three days ago",
        "今日から2週間後",
    ],
)
def test_a_distance_that_cannot_be_worked_out_gives_no_date(words):
    assert find_dates(f"Due {words}.", WEDNESDAY) == []


@pytest.mark.parametrize(
    "text",
    ["From today I cycle.", "I work from home today.", "Done before today.", "A good week today"],
)
def test_a_day_with_no_distance_is_itself(text):
    assert [str(found.period) for found in find_dates(text, WEDNESDAY)] == ["12 June 2024"]


@pytest.mark.parametrize(
    ("text", "period", "side"),
    [
        ("between August 11 and August 15 2022", "11 to 15 August 2022", None),
        ("from 20 December 2022 to 3 January", "20 December 2022 to 3 January 2023", None),
        ("from November to February", "1 November 2023 to 29 February 2024", None),
        ("between March and May 2021", "1 March 2021 to 31 May 2021", None),
        ("since 2021", "2021", "after"),
        ("before March", "March 2024", "before"),
        ("last week, as of 3 May 2023", "3 May 2023", None),
    ],
)
def test_a_questions_dates_are_read_with_the_words_round_them(text, period, side):
    spans = read_spans(text, find_dates(text, WEDNESDAY))
    assert [(str(span.period), span.open_side) for span in spans] == [(period, side)]


PIECES = "between from and to last next 29 February March 2024 999 years ago week in".split()


@given(st.lists(st.sampled_from(PIECES), max_size=8), st.dates())
def test_no_text_on_any_day_is_an_error(words, today):
    text = " ".join(words)
    for span in read_spans(text, find_dates(text, today)):
        assert span.period.first <= span.period.last
