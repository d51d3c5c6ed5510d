import pytest

from accounts import tokens


@pytest.mark.parametrize("header", ["Bearer qth_a", "bearer qth_a", " BEARER   qth_a "])
def test_the_case_of_the_scheme_and_spare_spaces_do_not_matter(header):
    assert tokens.from_header(header) == "qth_a"


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer  ", "qth_a", "Token qth_a"])
def test_a_header_without_the_scheme_and_a_token_gives_none(header):
    assert tokens.from_header(header) == ""
