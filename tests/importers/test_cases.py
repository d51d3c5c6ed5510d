from io import BytesIO
from zoneinfo import ZoneInfo

import pytest

from memory.importers.cases import read_cases
from quoth.types.errors import InvalidInput

CSV = 'query,user_id,expected\n"Où est Zoë, €5?",ana,m1|m2\n'
CASE = {"query": "Où est Zoë, €5?", "user_id": "ana", "expected": ["m1", "m2"]}


def read(content):
    return read_cases(BytesIO(content.encode() if isinstance(content, str) else content))


@pytest.mark.parametrize(
    "content",
    [
        *(
            CSV.encode(name)
            for name in "utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252".split()
        ),
        CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        "Question;User ID;Expected IDs\nOù est Zoë, €5?;ana;m1, m2\n;;\n",
        "sep=\t\nQUERY\tuserId\texternal_id\nOù est Zoë, €5?\tana\tm1;m2",
        f"Our cases, 2026\nQuestion\n\n{CSV}query,user_id,expected\n",
        'query, user_id, expected,\n"Où est Zoë, €5?", ana , "[""m1"", ""m2""]",\n',
        '\ufeff{"Query": "Où est Zoë, €5?", "user_id": "ana", "expected": ["m1", "m2"]}\r\n\r\n',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(content):
    found = read(content)
    assert (list(found.cases.values()), found.faults) == ([CASE], {})


def test_options_become_parameters_and_other_columns_are_reported():
    found = read('query,scopes,all_users,filters,notes\n\'-1,"a, b",TRUE,"{""role"": ""user""}",x')
    parameters = {"scopes": ["a", "b"], "all_users": True, "filters": {"role": "user"}}
    assert found.cases == {2: {"query": "-1", "parameters": parameters}}
    assert found.ignored == {"notes"}


@pytest.mark.parametrize("query", ["Tippe äöüß ÄÖÜ", "Hyvää päivää, kääntää säätää määrää"])
def test_a_run_of_accents_is_not_taken_for_another_script(query):
    assert read(f'query\n"{query}"\n'.encode("cp1252")).cases[2]["query"] == query


def test_each_bad_row_is_named_by_its_line():
    found = read('query,filters\n"two\nlines",\na,b,c\nq,{\nfine,\n"never closed,\n')
    assert (list(found.cases), list(found.faults)) == ([2, 6], [4, 5, 7])
    assert list(read('{"query": "a"}\n{"query": \n[1]\n').faults) == [2, 3]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        ("query,expected\n", "no cases"),
        ("a,b\n1,2\n", "No header"),
        ("query,Query\n1,2\n", "two columns named query"),
        (b"PK\x03\x04....", "zip.*Save it as CSV"),
        ('[{"query": "a"}]', "one JSON list"),
        (CSV.encode() + b"caf\xe9,ana,m1\n", "Line 3 is not text in UTF-8"),
        ("query,expected\nГде живёт Анна,m1\n".encode("cp1251"), "looks like CP1251"),
        (CSV.encode("utf-16")[:-1], "Line 2 is not text in UTF-16"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(content, message):
    with pytest.raises(InvalidInput, match=message):
        read(content)


@pytest.mark.parametrize(
    ("cells", "now"),
    [
        (["17/03/2025"], "2025-03-17T00:00:00+09:00"),
        (["04/03/2025 9:30 PM", "3/17/2025"], "2025-04-03T21:30:00+09:00"),
        (["04.03.2025"], "2025-03-04T00:00:00+09:00"),
        (["45733.5"], "2025-03-17T12:00:00+09:00"),
        (["2025-03-17T08:00:00-07:00"], "2025-03-17T08:00:00-07:00"),
    ],
)
def test_dates_are_read_as_in_a_table_of_messages(cells, now):
    content = "query,now\n" + "".join(f"q,{cell}\n" for cell in cells)
    found = read_cases(BytesIO(content.encode()), ZoneInfo("Asia/Tokyo"))
    assert found.cases[2]["parameters"] == {"now": now}


def test_a_day_stays_whole_and_a_doubtful_date_is_named():
    found = read("query,as_of\nq,17/03/2025\nq,soon\n")
    assert (found.cases[2]["parameters"], [*found.faults]) == ({"as_of": "2025-03-17"}, [3])
    with pytest.raises(InvalidInput, match=r"04/03/2025 \(line 2\) may be 4 March"):
        read("query,now\nq,04/03/2025\n")


@pytest.mark.parametrize(
    ("content", "answer", "ignored"),
    [
        ('Question;Answer\nWhen?;"May, 2022"', "May, 2022", set()),
        ("query,answer,Ground Truth\nWhen?,2021,2022", "2022", {"answer"}),
        ('{"query": "When?", "expected_answer": 2022}', "2022", set()),
        ('{"query": "When?", "expected_answer": 0}', "0", set()),
        ('{"query": "When?", "expectedAnswer": false}', "false", set()),
    ],
)
def test_an_expected_answer_is_text_under_any_of_its_names(content, answer, ignored):
    found = read(content)
    assert list(found.cases.values()) == [{"query": "When?", "expected_answer": answer}]
    assert found.ignored == ignored


def test_a_case_can_have_no_answer():
    found = read("query,unanswerable\nWhen?,TRUE\nWho?,no")
    assert [case["unanswerable"] for case in found.cases.values()] == [True, False]
