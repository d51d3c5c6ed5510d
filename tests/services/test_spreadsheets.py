import csv

import pytest

from memory.services.usage.spreadsheets import csv_rows


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@A1", " =1", "\t1", "＝1"])
def test_a_formula_stays_text(formula):
    rows = list(csv.reader(csv_rows(["a", "b", "c"], [[formula, -1, 'x,"y"']])))
    assert rows == [["a", "b", "c"], [f"'{formula}", "-1", 'x,"y"']]
