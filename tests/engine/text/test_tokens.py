import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.engine.text.tokens import cost, count_tokens


@given(st.text(), st.text())
def test_costs_add_up_exactly(one, other):
    assert cost(one + other) == cost(one) + cost(other)


@given(st.characters(exclude_categories=["Cs"]))
def test_every_character_counts(character):
    assert count_tokens(character) >= 1


def test_nothing_is_free():
    assert count_tokens("") == 0


@pytest.mark.parametrize("text", ["林晓最喜欢喝乌龙茶", "きょうはあめです", "부산에산다"])
def test_cjk_takes_at_least_a_token_a_character(text):
    assert count_tokens(text) >= len(text)


def test_english_takes_a_little_over_a_token_a_word():
    text = "I moved to the coast last spring, and I have been swimming there every morning since."
    assert 1 < count_tokens(text) / len(text.split()) < 1.5


def test_a_long_text_of_the_dearest_characters_costs_their_sum():
    assert cost("\U0001f600" * 50_000) == 50_000 * cost("\U0001f600")
